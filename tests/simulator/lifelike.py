"""Answers of the size that real ones have, so that the benchmark's token counts mean something."""

import re
from itertools import pairwise

from tests.simulator import answers

_REASON = {"reason": "A simulated reason. " * 8}
_RESULTS = 5


def _step(data):
    return answers.step(data) | _REASON


def _dependencies(data):
    labels = [step["id"] for step in data["steps"]]
    return _REASON | {"edges": [{"before": before, "after": after} for before, after in pairwise(labels)]}


def _first_pass(data):
    """Doubts one step of every tenth procedure."""
    is_doubtful = len(data["units"]) > 1 and int(re.search(r"\d+|$", data["intent"])[0] or 1) % 20 == 0
    return answers.first_pass(data) | _REASON | {"doubtful": [1] if is_doubtful else []}


LIFELIKE = {
    "first_pass": _first_pass,
    "final_after_doubts": lambda data: answers.final(data) | _REASON,
    "step": _step,
    "steps_together": lambda data: {"verdicts": [{"id": step["id"]} | _step(data) for step in data["steps"]]},
    "dependencies": _dependencies,
    "final": lambda data: answers.final(data) | _REASON,
    "search": lambda data: [answers.search(data)[0] | {"content": "A simulated result. " * 30}] * _RESULTS,
}
