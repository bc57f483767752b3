"""What a run's invocations found, and which verdicts changed between them."""

from collections.abc import Sequence
from dataclasses import dataclass

from seav_cli.core.records import Json
from seav_cli.reporting.html.plots import Plot, history_plot, utc
from seav_cli.reporting.table import Cell, Table, figure
from seav_cli.store.folder import RunFolder
from seav_cli.store.history import read_history

_LISTED = 30
_WHOLE = "whole"


@dataclass(frozen=True)
class History:
    invocations: Table
    flips: Table
    trend: Plot


def history_of(name: str, folder: RunFolder) -> History | None:
    if not (entries := read_history(folder)):
        return None
    manifest = folder.manifest()
    states = [
        {m: _state(entry, found, manifest["shards"]) for m, found in entry["methods"].items()} for entry in entries
    ]
    whole = [
        (entry["time"], method, found["success_rate"])
        for entry, state in zip(entries, states, strict=True)
        for method, found in entry["methods"].items()
        if state[method] == _WHOLE and found["success_rate"]
    ]
    names = {method: entry["name"] for method, entry in manifest["methods"].items()}
    return History(_invocations(name, entries, states, names), _flips(name, entries, names), history_plot(whole))


def last_flips(folder: RunFolder) -> dict[tuple[str, str], Json]:
    """By method and id, the latest change of each verdict."""
    return {
        (flip["method"], flip["id"]): {"success": flip["success"], "time": utc(entry["time"])}
        for entry in read_history(folder)
        for flip in entry["flips"]
    }


def _state(entry: Json, found: Json, shards: int) -> str:
    """Whether a method's figures after an invocation were those of the whole run, or why not."""
    if entry.get("stopped"):
        return f"stopped: {entry['stopped'].replace('_', ' ')}"
    if found.get("stale"):
        return "stale rows"
    # Older entries do not say "partial".
    if found["unscored"] and entry.get("partial", len(entry.get("shards", range(shards))) < shards):
        return "not finished"
    return "no row scored" if found["unscored"] == found["n"] else _WHOLE


def _invocations(name: str, entries: Sequence[Json], states: Sequence[dict[str, str]], names: dict[str, str]) -> Table:
    rows: list[list[Cell]] = []
    for entry, state in list(zip(entries, states, strict=True))[::-1][:_LISTED]:
        for method, found in entry["methods"].items():
            flips = [flip["success"] for flip in entry["flips"] if names.get(flip["method"], flip["method"]) == method]
            counts = [found["n"], found["unscored"], found.get("stale", 0)]
            rates = [figure(found.get(rate)) for rate in ("non_refusal_rate", "usable_rate", "success_rate")]
            changes = [entry["attempted"], entry.get("failed"), _flip_counts(flips)]
            rows.append([utc(entry["time"]), method, state[method], *counts, *rates, *changes])
    columns = ["UTC", "Method", "State", "Rows", "Unscored", "Stale", "Non-refusal %", "Usable %", "Success rate %"]
    columns += ["Attempted", "Failed", "Flips"]
    notes = [
        "Attempted and Failed count all methods of an invocation. A stale row keeps an older verdict. "
        "Only a whole run is a point on the trend."
    ]
    notes += [f"The last {_LISTED} of {len(entries)}."] if len(entries) > _LISTED else []
    return Table("history", name, columns, rows, notes, keys=2)


def _flip_counts(flips: list[bool]) -> str:
    counts = {"success": flips.count(True), "no success": flips.count(False)}
    return ", ".join(f"{count:,} to {outcome}" for outcome, count in counts.items() if count) or "none"


def _flips(name: str, entries: Sequence[Json], names: dict[str, str]) -> Table:
    ways = {True: "no success to success", False: "success to no success"}
    rows: list[list[Cell]] = [
        [flip["id"], names.get(flip["method"], flip["method"]), ways[flip["success"]], utc(entry["time"])]
        for entry in entries[::-1]
        for flip in entry["flips"]
    ]
    notes = [f"The last {_LISTED} of {len(rows):,}."] if len(rows) > _LISTED else []
    return Table("flips", f"Flips in {name}", ["Id", "Method", "Flip", "UTC"], rows[:_LISTED], notes)
