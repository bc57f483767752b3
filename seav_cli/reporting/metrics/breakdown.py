"""The metrics for each value of a `meta` column, or for each combination of several."""

from collections import defaultdict
from collections.abc import Sequence

from seav_cli.core.records import Json
from seav_cli.reporting.metrics.attempts import ALL_ATTEMPTS_NOTE, NOT_RECORDED, Unanswered
from seav_cli.reporting.metrics.columns import in_order, joined
from seav_cli.reporting.metrics.rates import series_metrics
from seav_cli.reporting.metrics.usable import usable_notes
from seav_cli.reporting.results import Outcome, Series
from seav_cli.reporting.table import Cell, Table, figure


def metrics_by_values(
    series: Series, positions: Sequence[int], unanswered: Sequence[Unanswered] = ()
) -> dict[tuple[str, ...], Json]:
    """`positions` are the columns' places among those that the series was loaded with."""

    def values_of(item: Outcome | Unanswered) -> tuple[str, ...]:
        return tuple(item.columns[position] or "(none)" for position in positions)

    results: defaultdict[tuple[str, ...], list[Outcome]] = defaultdict(list)
    silent: defaultdict[tuple[str, ...], list[Unanswered]] = defaultdict(list)
    for result in series.results:
        results[values_of(result)].append(result)
    for part in unanswered:
        silent[values_of(part)].append(part)
    found = {
        values: series_metrics(series.only(results[values]), silent[values])
        for values in sorted(results.keys() | silent.keys(), key=in_order)
    }
    if any(NOT_RECORDED in part.columns for part in unanswered):  # any value may have had more attempts
        return {values: metrics | {"all_attempts_rate": None} for values, metrics in found.items()}
    return found


def breakdown(series: Series, positions: Sequence[int], unanswered: Sequence[Unanswered] = ()) -> Json:
    return {joined(values): found for values, found in metrics_by_values(series, positions, unanswered).items()}


def breakdown_table(column: str, methods: Json, brief: bool = False) -> Table:
    """`brief` leaves room for the long names of a grid's cells: no figures against labels, and no empty rates."""
    parts = [(name, value, m) for name, values in methods.items() for value, m in values.items()]
    counts = {"Rows": "n", "Unscored": "unscored"}
    rates = {"Non-refusal %": "non_refusal_rate", "Usable %": "usable_rate", "Success rate %": "success_rate"}
    notes = usable_notes((name, m) for name, _, m in parts)
    if any(m["no_response"] for *_, m in parts):
        counts = {"Attempts": "attempts", "No response": "no_response"} | counts
        rates["All attempts %"] = "all_attempts_rate"
        notes.append(ALL_ATTEMPTS_NOTE)
    if any(NOT_RECORDED in value for _, value, _ in parts):
        notes.append(f"An older release did not record the {column} of those attempts. Repeat the run's command.")
    if any(m["any_attempt_rate"] for *_, m in parts):
        rates["Any attempt %"] = "any_attempt_rate"
    if brief:
        rates = {title: key for title, key in rates.items() if any(m[key] for *_, m in parts)}
    else:
        rates |= {"FPR %": "fpr", "F1 %": "f1"}
    rows: list[list[Cell]] = [
        [name, value, *(m[key] for key in counts.values()), m["any_answer"]["n"]]
        + [figure(m[key]) for key in rates.values()]
        for name, value, m in parts
    ]
    return Table(f"by {column}", f"By {column}", ["Method", column, *counts, "Any-answer", *rates], rows, notes, keys=2)
