"""A screening judge made of small models that run on the CPU."""

from seav_cli.evaluators.seav.extraction import GroupUnits
from seav_cli.evaluators.seav.final import ScoreResponse
from seav_cli.evaluators.seav.order import CheckOrder, InferEdges
from seav_cli.evaluators.seav.steps import VerifyStep

QUESTIONS = frozenset({GroupUnits, VerifyStep, InferEdges, CheckOrder, ScoreResponse})
"""All that it can answer."""

RULES_VERSION = 2
"""Raise this when an answer would change. It plays the part that a prompt's hash plays for a chat judge."""
