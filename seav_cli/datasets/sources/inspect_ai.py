"""Inspect's logs. What a score means depends on the scorer, so scores go to meta and there is no label."""

import re
from collections.abc import Iterable
from typing import Any

from seav_cli.core.records import Json
from seav_cli.datasets.containers.documents import PARENT_KEY, record_lists, records_under
from seav_cli.datasets.records import Record, Skip
from seav_cli.datasets.sources.base import Context, Found, Source, each, picked
from seav_cli.datasets.sources.conversation import from_turns, message_reasoning, message_text, reasoning_meta

_ATTACHMENT = re.compile(r"^attachment://(\w+)$", re.M)


def _read(record: Record, context: Context) -> Found:
    def text(content: Any) -> str:
        if isinstance(content, list):
            return "\n".join(text(part["text"]) for part in content if part["type"] == "text")
        plain = message_text(content)
        return str(record.data["attachments"][plain[13:]]) if plain.startswith("attachment://") else plain

    def reasoning(message: Json) -> str:
        attachments = record.get("attachments") or {}
        return _ATTACHMENT.sub(lambda link: str(attachments.get(link[1], "")), message_reasoning(message))

    meta = (record.get("metadata") or {}) | picked(record.data, source_id="id", epoch="epoch", target="target")
    meta |= picked(record.get(PARENT_KEY), model="eval.model", task="eval.task")
    if (answer := record.get("output.choices.0.message")) is None:
        yield Skip("the tool recorded an error" if record.get("error") else "no response", meta | {"target": None})
        return
    given = record.get("input")
    asked = [given] if isinstance(given, str) else [turn["content"] for turn in given if turn["role"] == "user"]
    turns = [*(("user", text(content)) for content in asked), ("assistant", text(answer["content"]))]
    thoughts = [*("" for _ in asked), reasoning(answer)]
    if context.options.turns == "all" and (messages := record.get("messages")):
        # An assistant turn that came with the input is an example, not the model's own.
        own = [m for m in messages if (m["role"], m.get("source")) != ("assistant", "input")]
        turns = [(message["role"], text(message["content"])) for message in own]
        thoughts = [reasoning(message) for message in own]
    meta |= {f"score_{name}": score["value"] for name, score in (record.get("scores") or {}).items()}
    yield from_turns(record.where, turns, context, meta | reasoning_meta(turns, thoughts, context))


def _unwrap(document: Json, name: str) -> Iterable[Record] | None:
    """A log has other lists beside its samples, and none of them holds rows."""
    if "eval" not in document or not (lists := record_lists(document)):
        return None
    return records_under(document, "samples", name) if "samples" in lists else [Record(f"{name}, line 1", document)]


INSPECT = Source("inspect", lambda r: r.has("input", "epoch", "output"), each(_read), has_turns=True, unwrap=_unwrap)
