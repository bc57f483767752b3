"""Runs methods over rows: scheduling, retries, limits and budget."""
