"""The tables of the paper: what each needs, and what it printed."""
