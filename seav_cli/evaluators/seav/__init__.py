"""SEAV: a module for each node, and the pipeline that joins them."""
