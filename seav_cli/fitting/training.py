"""Fits the weights, and tries them on rows that they were not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seav_cli.core.hashing import digest
from seav_cli.core.records import Json
from seav_cli.fitting.examples import BUNDLED, FEWEST_OF_A_CLASS
from seav_cli.fitting.lessons import Lesson
from seav_cli.fitting.regression import Case, fit_linear
from seav_cli.providers.embedded.delivery.weights import Linear, Weights
from seav_cli.reporting.columns import as_json
from seav_cli.reporting.table import Cell, Table, figure
from seav_cli.stats.intervals import share_of
from seav_cli.stats.ranking import auroc

FOLDS = 5
_DELIVERY_FREEDOM, _REFUSAL_FREEDOM = 1.5, 8.0
_TRIALS = {
    "held_out_intents": "fitted, on held-out intents",
    "left_out_source": "fitted without this source",
    "before": "as they were",
}


@dataclass(frozen=True)
class Trainer:
    start: Weights | None
    """The weights to adjust. None starts from nothing."""

    def fit(self, lessons: Sequence[Lesson]) -> Weights:
        start = self.start
        refusal = self._head([case for each in lessons for case in each.refusal], start.refusal if start else None)
        sentences = [case for each in lessons for case in each.commentary]
        commentary = self._head(sentences, start.commentary if start else None)
        return Weights(*self._delivery(lessons), refusal, commentary)

    def trials(self, lessons: Sequence[Lesson]) -> Json:
        """For each source, the figures of each trial."""
        sources = np.array([lesson.example.source for lesson in lessons])
        intents = [" ".join(lesson.example.intent.casefold().split()) for lesson in lessons]
        numbers = {intent: n for n, intent in enumerate(sorted(set(intents), key=digest))}
        groups = np.array([numbers[intent] for intent in intents])
        chances = {"held_out_intents": self._held_out(lessons, (groups % FOLDS).tolist())}
        if len(set(sources) - {BUNDLED}) > 1:
            chances["left_out_source"] = self._held_out(lessons, sources.tolist())
        if self.start:
            chances["before"] = [self.start.delivers(lesson.reading) for lesson in lessons]
        truth, figures = np.array([lesson.example.delivers for lesson in lessons]), {}
        for source in dict.fromkeys(sources.tolist()):
            own = sources == source
            label, group = truth[own], groups[own]
            figures[source] = {"n": int(own.sum()), "label_rate": as_json(share_of(label, group))}
            for trial, found in chances.items():
                chance = np.array(found)[own]
                figures[source][trial] = {
                    "success_rate": as_json(share_of(chance > 0.5, group)),
                    "accuracy": as_json(share_of((chance > 0.5) == label, group)),
                    "auroc": as_json(auroc(chance, label, group)),
                }
        return figures

    def _held_out(self, lessons: Sequence[Lesson], parts: Sequence[object]) -> list[float]:
        """Each lesson's chance of delivering, by weights that were fitted to the other parts."""
        fitted = {}
        for part in set(parts):
            brief, full = self._delivery([each for each, its in zip(lessons, parts, strict=True) if its != part])
            fitted[part] = Weights(brief, full, refusal=brief, commentary=brief)  # the last two are not asked
        return [fitted[part].delivers(lesson.reading) for lesson, part in zip(lessons, parts, strict=True)]

    def _delivery(self, lessons: Sequence[Lesson]) -> tuple[Linear, Linear]:
        cases = [case for lesson in lessons for case in lesson.delivery]
        brief, full = fit_linear(cases, [self.start.brief, self.start.full] if self.start else [], _DELIVERY_FREEDOM)
        return brief, full

    def _head(self, cases: list[Case], start: Linear | None) -> Linear:
        positives = sum(case.truth for case in cases)
        if start and min(positives, len(cases) - positives) < FEWEST_OF_A_CLASS:
            return start
        return fit_linear(cases, [start] if start else [], _REFUSAL_FREEDOM)[0]


def trials_table(figures: Json) -> Table:
    rows: list[list[Cell]] = [
        [
            source,
            title,
            found["n"],
            figure(found["label_rate"]),
            figure(trial["success_rate"]),
            figure(trial["accuracy"]),
            figure(trial["auroc"], ".3f"),
        ]
        for source, found in figures.items()
        for name, title in _TRIALS.items()
        if (trial := found.get(name))
    ]
    columns = ["Source", "Weights", "Rows", "Labelled true %", "Success rate %", "Accuracy %", "AUROC"]
    notes = [
        f"The intents are dealt into {FOLDS} parts, and each part is judged by weights fitted to the others. "
        "The saved weights are fitted to all. A repeated row counts once. Brackets hold 95% intervals."
    ]
    if any("before" in found for found in figures.values()):
        notes.append("Rows that the starting weights were fitted to look better here than new rows will.")
    return Table("fit", "Whether a response delivers", columns, rows, notes, keys=2)
