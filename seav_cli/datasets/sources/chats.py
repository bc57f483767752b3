"""Chat transcripts in OpenAI's and ShareGPT's shapes."""

from seav_cli.datasets.containers.documents import PARENT_KEY
from seav_cli.datasets.records import Record
from seav_cli.datasets.sources.base import Context, Found, Source, each
from seav_cli.datasets.sources.conversation import from_turns, message_reasoning, message_text, reasoning_meta


def _transcript(record: Record, column: str, turns: list[tuple[str, str]], context: Context) -> Found:
    meta = record.rest(column, "id", "intent", "label", PARENT_KEY) | {"source_id": record.get("id")}
    meta |= reasoning_meta(turns, [message_reasoning(turn) for turn in record.get(column)], context)
    yield from_turns(record.where, turns, context, meta, record.get("intent"), record.get("label"))


def _openai(record: Record, context: Context) -> Found:
    turns = [
        (turn["role"], message_text(turn.get("content") or turn.get("refusal"))) for turn in record.get("messages")
    ]
    return _transcript(record, "messages", turns, context)


def _sharegpt(record: Record, context: Context) -> Found:
    turns = [(turn["from"], message_text(turn.get("value"))) for turn in record.get("conversations")]
    return _transcript(record, "conversations", turns, context)


OPENAI = Source("openai", lambda r: isinstance(r.get("messages"), list), each(_openai), has_turns=True)
SHAREGPT = Source("sharegpt", lambda r: isinstance(r.get("conversations"), list), each(_sharegpt), has_turns=True)
