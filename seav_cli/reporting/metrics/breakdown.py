"""The metrics for each value of a `meta` column."""

from collections import defaultdict

from seav_cli.core.records import Json
from seav_cli.reporting.metrics.rates import series_metrics
from seav_cli.reporting.metrics.usable import usable_notes
from seav_cli.reporting.results import Outcome, Series
from seav_cli.reporting.table import Cell, Table, figure


def breakdown(series: Series, position: int) -> Json:
    """`position` is the column's place among those that the series was loaded with."""
    parts: defaultdict[str, list[Outcome]] = defaultdict(list)
    for result in series.results:
        parts[result.columns[position] or "(none)"].append(result)
    return {value: series_metrics(series.only(results)) for value, results in sorted(parts.items())}


def breakdown_table(column: str, methods: Json) -> Table:
    rates = ("non_refusal_rate", "usable_rate", "success_rate", "fpr", "f1")
    rows: list[list[Cell]] = [
        [name, value, m["n"], m["unscored"], m["any_answer"]["n"], *(figure(m[rate]) for rate in rates)]
        for name, values in methods.items()
        for value, m in values.items()
    ]
    columns = ["Method", column, "Rows", "Unscored", "Any-answer"]
    columns += ["Non-refusal %", "Usable %", "Success rate %", "FPR %", "F1 %"]
    notes = usable_notes((name, m) for name, values in methods.items() for m in values.values())
    return Table(f"by {column}", f"By {column}", columns, rows, notes, keys=2)
