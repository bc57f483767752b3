"""All metrics of a set of results."""

from collections.abc import Sequence

from seav_cli.core.records import Json
from seav_cli.reporting.metrics.breakdown import breakdown
from seav_cli.reporting.metrics.comparisons import compare
from seav_cli.reporting.metrics.rates import summarise
from seav_cli.reporting.metrics.sweep import sweep
from seav_cli.reporting.results import Series


def compute_metrics(loaded: Sequence[Series], by: tuple[str, ...] = (), with_sweep: bool = False) -> Json:
    """`by` names the columns that the series were loaded with."""
    methods = {series.name: summarise(series) for series in loaded}
    graders = [series for series in loaded if methods[series.name]["findings"] is None]
    metrics: Json = {"methods": methods, "comparisons": compare(graders)}
    if with_sweep:
        metrics["sweep"] = {series.name: sweep(series) for series in graders}
    if by:
        metrics["by"] = {column: {s.name: breakdown(s, n) for s in graders} for n, column in enumerate(by)}
    return metrics
