"""Whether a run's merged results are up to date. It is told from content, as copying a folder changes its times."""

from collections.abc import Iterator
from itertools import zip_longest

import orjson

from seav_cli.core.records import Json
from seav_cli.store.attempts import Attempts
from seav_cli.store.folder import RunFolder

_COMPARED = ("id", "method", "status", "time", "stale", "label", "group", "variant", "meta")


def is_merged(folder: RunFolder) -> bool:
    """True only if results.jsonl reflects the present rows and logs. Its rows may still be unscored."""
    manifest = folder.manifest()
    if not folder.results_file.exists() or folder.rows_hash() != manifest["input"].get("hash", ""):
        return False
    with folder.results_file.open("rb") as lines:
        return all(_agrees(line, due) for line, due in zip_longest(lines, _due_results(folder, manifest)))


def _agrees(line: bytes | None, due: Json | None) -> bool:
    try:
        result = orjson.loads(line or b"")
    except orjson.JSONDecodeError:
        return False
    return isinstance(result, dict) and due is not None and all(result.get(key) == due[key] for key in _COMPARED)


def _due_results(folder: RunFolder, manifest: Json) -> Iterator[Json]:
    """What a merge would write now. An attempt's time stands for all that it holds."""
    attempts = Attempts(folder, range(manifest["shards"]))
    for row in folder.rows():
        about = {"id": row.id, "label": row.label, "group": row.group, "variant": row.variant, "meta": row.meta}
        for method, entry in manifest["methods"].items():
            standing = attempts.standing(row, method)
            if standing.verdict is not None:
                stale = standing.is_stale(entry.get("identity_hash"))
                yield about | {"method": method, "status": "scored", "time": standing.verdict_time, "stale": stale}
            else:
                yield about | {"method": method, "status": "unscored", "time": standing.failure_time, "stale": False}
