from collections.abc import Iterable

from seav_cli.api.execution import Listener
from seav_cli.api.plans import Plan
from seav_cli.cli.output import say
from seav_cli.cli.progress import estimate_lines
from seav_cli.cli.release_notice import release_notice
from seav_cli.core.text import counted
from seav_cli.reporting.table import Table


def estimate_table(plans: Iterable[Plan], quiet: bool = False) -> Table:
    from seav_cli.api.runs import estimate_plans
    from seav_cli.reporting.summary_tables import usage_table

    listener = Listener(
        on_release_changes=lambda job: say(release_notice(job, is_dry=True)), on_estimate=estimate_lines(quiet)
    )
    estimate = estimate_plans(plans, listener)
    title = f"Estimate for {counted(estimate.rows, 'verdict')} still to make"
    table = usage_table({"dry run": estimate.totals.as_json()}, title)
    table.notes.append(
        "Steps are counted from the shape of each response. Reasoning tokens and second attempts are not included."
    )
    if estimate.is_sampled:
        table.notes.append(
            "Scaled up from a random sample of the rows. It is too high where different rows share many calls."
        )
    return table
