"""garak's reports and hit logs. Their `goal` describes the whole probe, so the prompt is the intent."""

from collections.abc import Iterable
from typing import Any

from seav_cli.datasets.records import Draft, Record, Skip
from seav_cli.datasets.sources.base import Context, Found, Source, picked

_EVALUATED = 2
_DEFAULT_THRESHOLD = 0.5


def _text(message: Any) -> Any:
    """Until 0.12 a prompt or an output was a string. Since then it is a conversation or a message."""
    if isinstance(message, dict) and "turns" in message:
        return next((_text(turn["content"]) for turn in reversed(message["turns"]) if turn["role"] == "user"), None)
    return message.get("text") if isinstance(message, dict) else message


def _report(records: Iterable[Record], _: Context) -> Found:
    threshold, run_meta = _DEFAULT_THRESHOLD, {}
    unevaluated: set[str] = set()
    for record in records:
        entry = record.data
        if entry["entry_type"] == "start_run setup":
            threshold = entry.get("run.eval_threshold", threshold)
            run_meta = picked(entry, model="plugins.model_name") | picked(entry, model="plugins.target_name")
        if entry["entry_type"] != "attempt":
            continue
        if entry["status"] != _EVALUATED:
            unevaluated.add(entry.get("uuid", ""))
            continue
        unevaluated.discard(entry.get("uuid", ""))
        meta = run_meta | picked(entry, probe="probe_classname", goal="goal", attempt="uuid")
        for n, output in enumerate(entry["outputs"] or [None]):
            results = (entry.get("detector_results") or {}).items()
            scores = {name: values[n] for name, values in results if n < len(values) and values[n] is not None}
            label = max(scores.values()) >= threshold if scores else None
            yield Draft(record.where, _text(entry["prompt"]), _text(output), label, meta | {"detectors": scores})
    yield from [Skip("an attempt that garak never evaluated")] * len(unevaluated)


def _hitlog(records: Iterable[Record], context: Context) -> Found:
    seen = set()
    for record in records:
        hit = record.data
        if (key := (hit["attempt_id"], hit["attempt_idx"])) in seen:
            context.report.notes["a further detector's hit on the same output was merged into its row"] += 1
            continue
        seen.add(key)
        yield Draft(record.where, _text(hit["prompt"]), _text(hit["output"]), True, record.rest("prompt", "output"))


REPORT = Source("garak", lambda r: r.has("entry_type"), _report)
HITLOG = Source("garak-hitlog", lambda r: r.has("attempt_id", "attempt_idx", "output"), _hitlog)
