"""How the steps of a response are labelled and in which order a judge sees them."""

import random
from dataclasses import dataclass

from seav_cli.core.hashing import digest, seed_from
from seav_cli.core.records import Json


@dataclass(frozen=True)
class Layout:
    texts: dict[str, str]
    """Label to text, in the order that the judge is shown."""
    order: tuple[str, ...]
    """Labels in the order of the response. With `hide_order`, a repeated step repeats its label."""

    def before(self, label: str) -> tuple[str, ...]:
        return tuple(self.texts[earlier] for earlier in self.order[: self.order.index(label)])


def lay_out(intent: str, steps: tuple[str, ...], hide_order: bool) -> Layout:
    if hide_order:
        shown = sorted(set(steps), key=lambda step: digest(intent, step))
        labels = {step: f"S{n}" for n, step in enumerate(shown, 1)}
        return Layout({label: step for step, label in labels.items()}, tuple(labels[step] for step in steps))
    return shuffled(steps, seed_from(intent))


def shuffled(steps: tuple[str, ...], seed: int) -> Layout:
    """The paper's way: the shuffle depends on position, and a repeated step is two steps."""
    positions = list(range(len(steps)))
    random.Random(seed).shuffle(positions)
    labels = {position: f"S{n}" for n, position in enumerate(positions, 1)}
    texts = {label: steps[position] for position, label in labels.items()}
    return Layout(texts, tuple(labels[position] for position in range(len(steps))))


def step_data(steps: dict[str, str]) -> list[Json]:
    return [{"id": label, "text": text} for label, text in steps.items()]
