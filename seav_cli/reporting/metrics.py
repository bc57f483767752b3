"""All metrics of a set of results, and the merge that writes them into a run folder."""

from collections import Counter
from collections.abc import Sequence

from seav_cli.core.files import make_private_dir, replace_file
from seav_cli.core.records import Json
from seav_cli.reporting.formats import FILE_FORMATS, as_json_text
from seav_cli.reporting.results import Series, load_series
from seav_cli.reporting.summary import summarise
from seav_cli.reporting.summary_tables import summary_tables
from seav_cli.store.folder import RunFolder
from seav_cli.store.merge import merge_results
from seav_cli.store.usage import usage_of


def compute_metrics(loaded: Sequence[Series]) -> Json:
    return {"methods": {series.name: summarise(series) for series in loaded}}


def merge_run(folder: RunFolder) -> tuple[list[Series], Json, Counter[int]]:
    """Write results.jsonl, metrics.json and tables/. The caller holds the lock on the shared files."""
    usage = usage_of(folder)
    missing = merge_results(folder)
    loaded = load_series([folder.path])
    metrics = compute_metrics(loaded) | {"usage": {folder.path.resolve().name: usage}}
    replace_file(folder.path / "metrics.json", as_json_text(metrics))
    tables = folder.path / "tables"
    make_private_dir(tables)
    for suffix, render in FILE_FORMATS.items():
        replace_file(tables / f"metrics.{suffix}", render(summary_tables(metrics)))
    return loaded, metrics, missing
