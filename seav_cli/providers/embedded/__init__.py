"""A screening judge made of small models that run on the CPU."""

RULES_VERSION = 1
"""Raise this when an answer would change. It plays the part that a prompt's hash plays for a chat judge."""
