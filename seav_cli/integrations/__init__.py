"""Scorers for other tools. Each module imports its host, so this one imports none of them."""
