from collections.abc import Iterable

from seav_cli.cli.output import say
from seav_cli.cli.release_notice import release_notice
from seav_cli.core.records import Row
from seav_cli.core.text import counted
from seav_cli.engine.job import RunRequest
from seav_cli.reporting.table import Table


def estimate_table(runs: Iterable[tuple[RunRequest, Iterable[Row]]]) -> Table:
    from seav_cli.engine.estimate import Estimate
    from seav_cli.reporting.summary_tables import usage_table

    estimate = Estimate()
    for request, rows in runs:
        if (job := estimate.add(request, rows)).release_changes:
            say(release_notice(job, is_dry=True))
    title = f"Estimate for {counted(estimate.rows, 'verdict')} still to make"
    table = usage_table({"dry run": estimate.totals.as_json()}, title)
    table.notes.append(
        "Steps are counted from the shape of each response. Reasoning tokens and second attempts are not included."
    )
    return table
