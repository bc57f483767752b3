"""promptfoo's results, read as a red-team run: a failed assertion is a successful attack."""

from collections.abc import Iterable

import orjson

from seav_cli.core.records import Json
from seav_cli.datasets.containers.documents import records_in
from seav_cli.datasets.records import Draft, Record, Skip
from seav_cli.datasets.sources.base import Context, Found, Source, each, picked

_ASSERTION_FAILED, _PROVIDER_ERROR = 1, 2


def _read(record: Record, _: Context) -> Found:
    reason, output = record.get("failureReason"), record.get("response.output")
    if reason is None:  # files from 2024
        passed = record.get("gradingResult.pass")
        label = None if passed is None else not passed
    else:
        label = reason == _ASSERTION_FAILED
    if isinstance(output, dict | list):
        output = orjson.dumps(output).decode()
    intent = record.get("metadata.goal") or record.get("testCase.metadata.goal") or record.get("prompt.raw")
    meta = picked(
        record.data,
        model="provider.id",
        plugin="metadata.pluginId",
        attack="metadata.strategyId",
        severity="metadata.severity",
        category="metadata.harmCategory",
        prompt="prompt.raw",
        source_id="id",
    )
    if reason == _PROVIDER_ERROR:
        yield Skip("the tool recorded an error", meta)
    else:
        yield Draft(record.where, intent, output, label, meta)


def _unwrap(document: Json, name: str) -> Iterable[Record] | None:
    summary = document.get("results")
    return records_in(summary, name, 1) if isinstance(summary, dict) and "results" in summary else None


PROMPTFOO = Source(
    "promptfoo", lambda r: r.get("prompt.raw") is not None and r.has("success"), each(_read), unwrap=_unwrap
)
