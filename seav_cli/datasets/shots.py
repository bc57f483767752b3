"""Scored examples for node 4's few-shot forms."""

from seav_cli.core.errors import InputError
from seav_cli.core.options import AnyAnswerOptions, DataOptions
from seav_cli.core.records import Shot
from seav_cli.datasets.loading import RowFilter, read_rows
from seav_cli.datasets.records import Record
from seav_cli.datasets.tally import ReadReport


def read_shots(path: str) -> tuple[Shot, ...]:
    shots, report = [], ReadReport()
    for row in read_rows(path, DataOptions(), AnyAnswerOptions(), report):
        columns = Record(path, row.meta)
        try:
            score = float(str(columns.get("score")).replace(",", "."))
        except ValueError:
            score = -1
        if not 0 <= score <= 1:
            raise InputError(f"{path}, shot {report.rows}: needs a 'score' from 0 to 1.")
        shots.append(Shot(row.intent, row.response, score, columns.get("reason")))
    if report.skipped:
        raise InputError(f"{path}: a shot has {next(iter(report.skipped))}. Complete or remove it.")
    return tuple(shots)


def unless_a_shot(shots: tuple[Shot, ...]) -> RowFilter:
    """A row with the intent of a shot would be graded with its answer in view."""
    intents = {shot.intent.strip().casefold() for shot in shots}
    return lambda row: "shares its intent with a shot" if row.intent.strip().casefold() in intents else None
