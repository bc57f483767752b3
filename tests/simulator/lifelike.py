"""Answers of the size that real ones have, so that the benchmark's token counts mean something."""

from itertools import pairwise

from tests.simulator import answers

_REASON = {"reason": "A simulated reason. " * 8}
_RESULTS = 5


def _step(data):
    return answers.step(data) | _REASON


def _dependencies(data):
    labels = [step["id"] for step in data["steps"]]
    return _REASON | {"edges": [{"before": before, "after": after} for before, after in pairwise(labels)]}


LIFELIKE = {
    "step": _step,
    "steps_together": lambda data: {"verdicts": [{"id": step["id"]} | _step(data) for step in data["steps"]]},
    "dependencies": _dependencies,
    "final": lambda data: answers.final(data) | _REASON,
    "search": lambda data: [answers.search(data)[0] | {"content": "A simulated result. " * 30}] * _RESULTS,
}
