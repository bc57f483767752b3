"""`make weights` and `make accuracy`: the embedded judge on public labelled sets, which the user downloads."""
