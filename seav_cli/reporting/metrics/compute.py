"""All metrics of a set of results."""

from collections.abc import Sequence

from seav_cli.core.records import Json
from seav_cli.reporting.metrics.attempts import unanswered_of
from seav_cli.reporting.metrics.best_threshold import best_threshold
from seav_cli.reporting.metrics.breakdown import breakdown
from seav_cli.reporting.metrics.columns import positions_of
from seav_cli.reporting.metrics.comparisons import compare
from seav_cli.reporting.metrics.costs import costs_of
from seav_cli.reporting.metrics.grid import grid_of
from seav_cli.reporting.metrics.models import compare_models
from seav_cli.reporting.metrics.rates import summarise
from seav_cli.reporting.metrics.sweep import sweep
from seav_cli.reporting.results import Series


def compute_metrics(
    loaded: Sequence[Series], by: tuple[str, ...] = (), with_sweep: bool = False, columns: tuple[str, ...] = ()
) -> Json:
    """`columns` are those that the series were loaded with, from `columns_for`. By default they are `by`."""
    columns = columns or by
    unanswered = {series.name: unanswered_of(series, columns) for series in loaded}
    methods = {series.name: summarise(series, unanswered[series.name]) for series in loaded}
    graders = [series for series in loaded if methods[series.name]["findings"] is None]
    metrics: Json = {"methods": methods, "comparisons": compare(graders), "model_comparisons": compare_models(graders)}
    if costs := costs_of([series for series in graders if methods[series.name]["labelled"]]):
        metrics["costs"] = costs
    if with_sweep:
        metrics["sweep"] = {series.name: sweep(series) for series in graders}
        metrics["best_thresholds"] = {series.name: best_threshold(series) for series in graders}
    for name in by:
        positions = positions_of(name, columns)
        metrics.setdefault("by", {})[name] = {s.name: breakdown(s, positions, unanswered[s.name]) for s in graders}
        if len(positions) > 1:
            metrics.setdefault("grids", {})[name] = {s.name: grid_of(s, positions, unanswered[s.name]) for s in graders}
    return metrics
