"""The threshold with the highest F1, and how well that choice does on rows that had no part in it."""

import numpy as np

from seav_cli.core.records import Json
from seav_cli.reporting.metrics.arrays import Labelled, as_json
from seav_cli.reporting.metrics.sweep import THRESHOLDS
from seav_cli.reporting.results import Series
from seav_cli.reporting.table import Cell, Figure, Table, figure
from seav_cli.stats.classification import classification_metrics, f1
from seav_cli.stats.intervals import Bools, Floats

_FOLDS = 5


def best_threshold(series: Series) -> Json | None:
    """None without labels of both kinds."""
    rows = Labelled.of(series.results)
    if rows.label.all() or not rows.label.any():
        return None
    best = _highest_f1(rows.score, rows.label)
    found = {"threshold": best, "f1": as_json(f1(rows.score > best, rows.label, rows.groups))}
    return found | {"cross_validated": _cross_validated(rows)}


def _highest_f1(score: Floats, label: Bools) -> float:
    """Of those that tie, the middle one, which is furthest from the scores on either side."""
    passed = score > np.array(THRESHOLDS)[:, None]
    f1s = 2 * (passed & label).sum(axis=1) / np.maximum(1, passed.sum(axis=1) + label.sum())
    tied = np.flatnonzero(f1s == f1s.max())
    return THRESHOLDS[int(tied[len(tied) // 2])]


def _cross_validated(rows: Labelled) -> Json | None:
    """Each fold of whole groups is judged at the threshold that is best for the other folds."""
    groups = int(rows.groups.max()) + 1
    if (folds := min(_FOLDS, groups)) < 2:
        return None
    fold_of = np.random.default_rng(0).permutation(groups)[rows.groups] % folds
    chosen = np.array([_highest_f1(rows.score[fold_of != n], rows.label[fold_of != n]) for n in range(folds)])
    found = classification_metrics(rows.score > chosen[fold_of], rows.label, rows.groups)
    return {"folds": folds} | {name: as_json(estimate) for name, estimate in found.items()}


def best_threshold_table(methods: Json) -> Table:
    def row(name: str, best: Json) -> list[Cell]:
        held_out = (figure((best["cross_validated"] or {}).get(key)) for key in ("f1", "accuracy", "fpr"))
        return [name, Figure(best["threshold"], style=".2f"), figure(best["f1"]), *held_out]

    rows = [row(name, best) for name, best in methods.items() if best]
    columns = ["Method", "Above", "F1 %", "Cross-validated F1 %", "Cross-validated accuracy %", "Cross-validated FPR %"]
    note = (
        "The best threshold has the highest F1 on these rows, which flatters it. Expect the cross-validated figures, "
        "for which each row is judged at a threshold chosen without its intent or group. Apply it with --threshold."
    )
    return Table("best-threshold", "The best threshold", columns, rows, [note])
