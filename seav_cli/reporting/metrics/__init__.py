"""Each metric in a file of its own, with its table."""
