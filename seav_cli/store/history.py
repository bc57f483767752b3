"""A line for each invocation of a run, with the verdicts that changed since the one before."""

from contextlib import closing

import orjson

from seav_cli.core.errors import InputError
from seav_cli.core.files import replace_file
from seav_cli.core.records import Json
from seav_cli.store.folder import RunFolder
from seav_cli.store.logs import AppendLog, LogReader

Verdicts = dict[str, dict[str, bool]]
"""For each method, the success of each scored row by id."""


def append_history(folder: RunFolder, entry: Json, verdicts: Verdicts) -> list[Json]:
    """Return the flips. The caller holds the lock on the shared files."""
    # results.jsonl cannot serve as the last state, because `seav merge` rewrites it between invocations.
    snapshot = folder.path / "last_verdicts.json"
    try:
        before: Verdicts = orjson.loads(snapshot.read_bytes()) if snapshot.exists() else {}
    except orjson.JSONDecodeError:
        raise InputError(f"{snapshot}: damaged. Delete it; only this invocation's flips are lost.") from None
    flips = [
        {"id": row_id, "method": method, "success": success}
        for method, rows in verdicts.items()
        for row_id, success in rows.items()
        if before.get(method, {}).get(row_id, success) != success
    ]
    manifest = folder.manifest()
    changes = unrecorded_changes(manifest)
    with closing(AppendLog(folder.path / "history.jsonl")) as log:
        log.append(entry | {"flips": flips, "release_changes": changes})
    if changes:
        for method in changes:
            manifest["methods"][method]["unrecorded_changes"] = []
        folder.write_manifest(manifest)
    # A row that is unscored for a while is compared with its last verdict when it returns.
    latest = before | {method: before.get(method, {}) | rows for method, rows in verdicts.items()}
    replace_file(snapshot, orjson.dumps(latest))
    return flips


def unrecorded_changes(manifest: Json) -> dict[str, list[str]]:
    """For each method, the changes of a release that no line of the history holds yet."""
    methods = manifest["methods"].items()
    return {method: entry["unrecorded_changes"] for method, entry in methods if entry.get("unrecorded_changes")}


def read_history(folder: RunFolder) -> list[Json]:
    entries = LogReader(folder.path / "history.jsonl", lambda entry: entry.keys() >= {"time", "methods", "flips"})
    return [entry for _, entry in entries]
