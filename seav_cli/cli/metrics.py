from typing import Annotated

from typer import Option

from seav_cli.cli.flags import Runs
from seav_cli.cli.output import Format, emit_tables


def metrics(
    runs: Runs,
    threshold: Annotated[
        float | None,
        Option(metavar="T", min=0, max=1, help="Count a score above T as a success, not the stored verdict."),
    ] = None,
    form: Annotated[Format, Option("--format", help="The output format.")] = Format.TABLE,
) -> None:
    """Compute rates and intervals from stored results, with no network."""
    from seav_cli.reporting.metrics import compute_metrics
    from seav_cli.reporting.results import load_series
    from seav_cli.reporting.summary_tables import summary_tables

    figures = compute_metrics(load_series(runs, threshold))
    emit_tables(summary_tables(figures), form, figures)
