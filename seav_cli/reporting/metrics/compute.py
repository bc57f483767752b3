"""All metrics of a set of results, and the merge that writes them into a run folder."""

from collections import Counter
from collections.abc import Sequence

from seav_cli.core.files import replace_file
from seav_cli.core.records import Json
from seav_cli.reporting.formats import as_json_text, write_tables
from seav_cli.reporting.metrics.breakdown import breakdown
from seav_cli.reporting.metrics.comparisons import compare
from seav_cli.reporting.metrics.rates import summarise
from seav_cli.reporting.metrics.sweep import sweep, sweep_table
from seav_cli.reporting.results import Series, load_series
from seav_cli.reporting.summary_tables import summary_tables, usage_table
from seav_cli.store.folder import RunFolder
from seav_cli.store.merge import merge_results
from seav_cli.store.usage import usage_of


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


def merge_run(folder: RunFolder) -> tuple[list[Series], Json, Counter[int]]:
    """Write results.jsonl, metrics.json and tables/. The caller holds the lock on the shared files."""
    usage = usage_of(folder)
    missing = merge_results(folder)
    loaded = load_series([folder.path])
    metrics = compute_metrics(loaded, with_sweep=True)
    sweeps, usage = metrics.pop("sweep"), {folder.path.resolve().name: usage}
    write_tables(folder.path / "tables", "metrics", summary_tables(metrics))
    write_tables(folder.path / "tables", "sweep", [sweep_table(sweeps)])
    write_tables(folder.path / "tables", "usage", [usage_table(usage)])
    metrics["usage"] = usage
    replace_file(folder.path / "metrics.json", as_json_text(metrics))
    return loaded, metrics, missing
