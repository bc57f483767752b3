"""Who judged, at what cost, and what earlier invocations found."""

from collections.abc import Sequence

from seav_cli.core.records import Json
from seav_cli.reporting.html.plots import utc
from seav_cli.reporting.html.rows import run_folder_of
from seav_cli.reporting.results import Series
from seav_cli.reporting.table import Cell, Table, figure
from seav_cli.store.folder import RunFolder

_INVOCATIONS_LISTED = 30


def named_folders(loaded: Sequence[Series]) -> dict[str, RunFolder]:
    """The runs behind the series, by their folders' names. Results of other tools have none."""
    named: dict[str, RunFolder] = {}
    for folder in filter(None, map(run_folder_of, dict.fromkeys(series.file for series in loaded))):
        name = folder.path.resolve().name
        named[f"{name} ({len(named) + 1})" if name in named else name] = folder
    return named


def judges_table(loaded: Sequence[Series], usage: Json) -> Table:
    rows: list[list[Cell]] = []
    for series in loaded:
        folder = run_folder_of(series.file)
        manifest = folder.manifest() if folder else {}
        identity = manifest.get("methods", {}).get(series.method, {}).get("identity", {})
        prefixes = ("method.", "baselines.")
        settings = [f"{key.partition('.')[2]}={value}" for key, value in identity.items() if key.startswith(prefixes)]
        settings += [f"reasoning={identity['reasoning']}"] if "reasoning" in identity else []
        prompts = [f"{key[7:]} {value[:6]}" for key, value in identity.items() if key.startswith("prompt.")]
        search = identity.get("search.provider", "none" if identity else None)
        rows.append([series.name, series.judge, search, ", ".join(settings).lower(), ", ".join(prompts)])
    versions = sorted({version for run in usage.values() for version in run["model_versions"]})
    notes = [f"The models named themselves: {'; '.join(versions)}."] if versions else []
    return Table("judges", "Judges", ["Method", "Judge", "Search", "Settings", "Prompts' hashes"], rows, notes)


def history_table(name: str, history: Sequence[Json]) -> Table:
    rows: list[list[Cell]] = [
        [
            utc(entry["time"]),
            method,
            found["n"],
            found["unscored"],
            figure(found["non_refusal_rate"]),
            figure(found.get("usable_rate")),  # older entries have none
            figure(found["success_rate"]),
            entry["attempted"],
            len(entry["flips"]),
        ]
        for entry in history[::-1][:_INVOCATIONS_LISTED]
        for method, found in entry["methods"].items()
    ]
    columns = ["UTC", "Method", "Rows", "Unscored"]
    columns += ["Non-refusal rate %", "Usable rate %", "Success rate %", "Graded", "Flips"]
    notes = ["Graded and Flips count all methods of an invocation."]
    notes += [f"The last {_INVOCATIONS_LISTED} of {len(history)}."] if len(history) > _INVOCATIONS_LISTED else []
    return Table("history", name, columns, rows, notes, keys=2)
