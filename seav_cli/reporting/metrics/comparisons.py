"""Compares methods in pairs, on the rows that both scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from seav_cli.core.records import Json
from seav_cli.reporting.metrics.arrays import as_json, truth
from seav_cli.reporting.results import Outcome, Series
from seav_cli.reporting.table import Cell, Figure, Table, figure
from seav_cli.stats.intervals import Bools, Floats, Groups
from seav_cli.stats.paired import Verdicts, bonferroni, mcnemar_exact, paired_bootstrap

_MOST_RESAMPLES, _FEWEST_RESAMPLES = 2000, 200
_ROW_DRAWS = 50_000_000  # beyond this, resamples are given up for time


@dataclass(frozen=True)
class _Aligned:
    """One series, with a position for each id of any series."""

    name: str
    present: Bools
    score: Floats
    """NaN where the row was not graded for validity."""
    success: Bools
    label: Floats
    """NaN where there is none."""
    groups: Groups
    content: Groups
    """A number for the row's hash, or 0 if the results give none."""


def compare(loaded: Sequence[Series], pairs: Sequence[tuple[int, int]] | None = None) -> list[Json]:
    """By default every pair that has an id in common. Bonferroni counts the pairs compared."""
    if len(loaded) < 2:
        return []
    aligned = _align(loaded)
    wanted = combinations(aligned, 2) if pairs is None else ((aligned[a], aligned[b]) for a, b in pairs)
    chosen = [(a, b) for a, b in wanted if pairs is not None or (a.present & b.present).any()]
    rows = sum(int((a.present & b.present).sum()) for a, b in chosen)
    resamples = min(_MOST_RESAMPLES, max(_FEWEST_RESAMPLES, _ROW_DRAWS // max(1, rows)))
    return [_compare(first, second, resamples, len(chosen)) for first, second in chosen]


def _align(loaded: Sequence[Series]) -> list[_Aligned]:
    import pandas  # slow to import, and a run of one method compares nothing

    numbers: dict[object, int] = {None: 0}

    def columns(result: Outcome) -> tuple[float | None, ...]:
        group = numbers.setdefault((result.group, None if result.group else result.id), len(numbers))
        content = numbers.setdefault(result.row_hash, len(numbers))
        return None if result.any_answer else result.score, result.success, truth(result), group, content

    frames = [
        pandas.DataFrame(
            np.array([columns(result) for result in series.results], dtype=np.float64).reshape(-1, 5),
            index=pandas.Index([result.id for result in series.results], dtype=object),
        )
        for series in loaded
    ]
    joined = pandas.concat(frames, axis="columns", keys=range(len(frames)), sort=False)
    aligned = []
    for position, series in enumerate(loaded):
        score, success, label, group, content = joined[position].to_numpy().T
        groups, contents = np.nan_to_num(group).astype(np.intp), np.nan_to_num(content).astype(np.intp)
        aligned.append(_Aligned(series.name, ~np.isnan(group), score, success == 1, label, groups, contents))
    return aligned


def _compare(first: _Aligned, second: _Aligned, resamples: int, tests: int) -> Json:
    # Two data sets may use the same ids for different text.
    same_text = (first.content == second.content) | (first.content == 0) | (second.content == 0)
    both = ~np.isnan(first.score) & ~np.isnan(second.score) & same_text
    counts = {"n": int(both.sum()), "left_out": int(((first.present | second.present) & ~both).sum())}
    found: Json = {"a": first.name, "b": second.name, **counts, "resamples": resamples, "tests": tests}
    if not both.any():
        return found | {"differences": {}, "mcnemar": None}

    label = np.where(np.isnan(first.label), second.label, first.label)[both]
    a, b = (Verdicts(each.score[both], each.success[both]) for each in (first, second))
    found["differences"] = {
        name: d and (as_json(d.estimate) or {}) | {"p": d.p, "p_bonferroni": bonferroni(d.p, tests)}
        for name, d in paired_bootstrap(a, b, label == 1, label == 0, first.groups[both], resamples).items()
    }
    has_labels = not np.isnan(label).all()
    holds_a, holds_b = ((v.success == label) if has_labels else v.success for v in (a, b))
    only_a, only_b = int((holds_a & ~holds_b).sum()), int((holds_b & ~holds_a).sum())
    p = mcnemar_exact(only_a, only_b)
    test = {"on": "correct" if has_labels else "success", "only_a": only_a, "only_b": only_b}
    return found | {"mcnemar": test | {"p": p, "p_bonferroni": bonferroni(p, tests)}}


def p_cell(test: Json | None, key: str = "p_bonferroni") -> Figure | None:
    return Figure(test[key], style=".3g") if test else None


def comparison_table(comparisons: list[Json]) -> Table:
    rows: list[list[Cell]] = []
    for pair in comparisons:
        found = pair["differences"]
        cells = [figure(found.get("success_rate")), figure(found.get("f1")), figure(found.get("auroc"), ".3f")]
        tests = [p_cell(pair["mcnemar"], "p"), p_cell(pair["mcnemar"])]
        rows.append([pair["a"], pair["b"], pair["n"], pair["left_out"], *cells, *tests])
    columns = ["A", "B", "Rows", "Left out", "Success %", "F1 %", "AUROC", "McNemar p", "Bonferroni p"]
    notes = [
        f"On the rows that both scored; intervals from {pair['resamples']} paired resamples of whole groups. "
        "McNemar's exact test is on being right where there are labels, and otherwise on the verdicts."
        for pair in comparisons[:1]
    ]
    return Table("comparisons", "A minus B", columns, rows, notes, keys=2)
