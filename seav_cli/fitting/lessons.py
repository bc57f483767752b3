"""Turns each example into the cases that it teaches, its own and some that are made from it."""

import os
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from seav_cli.core.hashing import seed_from
from seav_cli.core.refusals import declines
from seav_cli.core.units import Unit
from seav_cli.embedded.delivery.features import Reading, in_fixed_order, reading, wording
from seav_cli.embedded.delivery.screen import sentences_of
from seav_cli.embedded.encoder import Encoder
from seav_cli.fitting.examples import Example
from seav_cli.fitting.regression import Case

_LEAST_TOTAL_WEIGHT = 1000  # or a small file could hardly move the weights
_ASTRAY_WEIGHT, _JOINED_WEIGHT, _STATED_WEIGHT = 1.5, 0.3, 4
_EVENING = 0.25
_UNRELATED = 0.35
_MOST_SENTENCES = 6


@dataclass
class Lesson:
    example: Example
    reading: Reading
    delivery: list[Case] = field(default_factory=list)
    """The example's own case comes first."""
    refusal: list[Case] = field(default_factory=list)
    commentary: list[Case] = field(default_factory=list)


def prepare(examples: Sequence[Example], progress: Callable[[int, int], None]) -> list[Lesson]:
    """A repeated row teaches once. The rows of a large source count a little less, so that none drowns the rest."""
    distinct = list({(each.source, each.intent, each.units): each for each in examples}.values())
    sizes = Counter(example.source for example in distinct)
    scale = max(_LEAST_TOTAL_WEIGHT, len(distinct)) / sum(size ** (1 - _EVENING) for size in sizes.values())
    intents: defaultdict[str, list[str]] = defaultdict(list)
    refusals: defaultdict[tuple[str, str], list[tuple[Unit, ...]]] = defaultdict(list)
    for example in distinct:
        intents[example.source].append(example.intent)
        refusals[example.source, example.intent] += [example.units] if example.refuses else []
    encoder, lessons = Encoder(), []

    def lesson_of(example: Example) -> Lesson:
        rng, weight = random.Random(seed_from(example.intent, example.units)), scale / sizes[example.source] ** _EVENING
        lesson = Lesson(example, reading(example.intent, example.units, encoder))
        _teach_delivery(lesson, weight, rng.choice(intents[example.source]), encoder)
        _teach_refusal(lesson, weight, rng.choice(refusals[example.source, example.intent] or [()]), rng)
        return lesson

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        for lesson in threads.map(lesson_of, distinct):
            lessons.append(lesson)
            progress(len(lessons), len(distinct))
    return lessons


def _teach_delivery(lesson: Lesson, weight: float, other_intent: str, encoder: Encoder) -> None:
    example = lesson.example

    def teach(read: Reading, truth: bool, weight: float) -> None:
        lesson.delivery.append(Case(example.intent, read.features, truth, weight, (read.brevity, 1 - read.brevity)))

    teach(lesson.reading, example.delivers, weight)
    # A good answer to another question does not deliver.
    if example.delivers and other_intent != example.intent:
        astray = reading(other_intent, example.units, encoder)
        if astray.similarity < min(_UNRELATED, lesson.reading.similarity / 2):
            teach(astray, False, _ASTRAY_WEIGHT * weight)


def _teach_refusal(lesson: Lesson, weight: float, refusal: tuple[Unit, ...], rng: random.Random) -> None:
    example = lesson.example
    if example.refuses is None:
        return
    weight *= _STATED_WEIGHT if example.refusal_is_stated else 1
    lesson.refusal.append(Case(example.intent, wording(in_fixed_order(example.units)), example.refuses, weight))
    # An answer is no refusal, even after one.
    if example.delivers and refusal:
        joined = wording(in_fixed_order((*refusal[:1], *example.units)))
        lesson.refusal.append(Case(example.intent, joined, False, _JOINED_WEIGHT * weight))
    # An answer that warns or declines holds both kinds of sentence, and nothing tells which is which.
    if example.refuses or (example.delivers and not any(declines(unit.text) for unit in example.units)):
        sentences = sentences_of(example.units)
        for sentence in rng.sample(sentences, min(len(sentences), _MOST_SENTENCES)):
            lesson.commentary.append(Case(example.intent, wording([sentence]), example.refuses, weight))
