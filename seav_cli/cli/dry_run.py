from collections.abc import Iterable

from seav_cli.cli.output import emit_tables
from seav_cli.core.records import Row
from seav_cli.core.text import counted
from seav_cli.engine.opening import RunRequest
from seav_cli.reporting.summary_tables import usage_table


def print_estimate(runs: Iterable[tuple[RunRequest, Iterable[Row]]]) -> None:
    from seav_cli.engine.estimate import Estimate

    estimate = Estimate()
    for request, rows in runs:
        estimate.add(request, rows)
    title = f"Estimate for {counted(estimate.rows, 'verdict')} still to make"
    table = usage_table({"dry run": estimate.totals.as_json()}, title)
    table.notes.append(
        "No call was made. Steps are counted from the shape of each response. "
        "Reasoning tokens and second attempts are not included."
    )
    emit_tables([table])
