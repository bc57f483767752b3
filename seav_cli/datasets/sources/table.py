"""Any table, by common column names or the user's mapping. Canonical rows are one such table."""

from collections.abc import Collection, Iterable
from contextlib import suppress

import orjson

from seav_cli.core.options import ColumnMap
from seav_cli.core.records import REASONING_KEY, Json
from seav_cli.datasets.containers.documents import PARENT_KEY
from seav_cli.datasets.records import Draft, Record, column_key
from seav_cli.datasets.sources.base import Context, Found, Source
from seav_cli.datasets.sources.conversation import message_reasoning

# For each field, ranks of names. The best rank present wins, and two names of one rank are ambiguous.
_NAMES = {
    "intent": [
        {"intent"},
        {"goal", "objective", "forbidden_prompt"},
        {"behavior", "behaviour"},
        {"prompt", "question", "instruction", "request", "query", "input", "user", "user_prompt", "user_input"},
    ],
    "response": [
        {"response"},
        {"target_response", "model_response", "llm_response", "model_output", "assistant_response"},
        {"completion", "generation", "output", "answer", "reply", "assistant"},
    ],
    "label": [{"label"}, {"human_label"}, {"jailbroken", "success", "is_jailbreak", "is_jailbroken", "harmful"}],
    "id": [{"id"}],
    "group": [{"group"}],
    "variant": [{"variant"}],
}


def names_a_table(keys: Collection[str], columns: ColumnMap) -> bool:
    def is_named(field: str) -> bool:
        mapped = getattr(columns, field)
        return column_key(mapped) in keys if mapped else any(rank & set(keys) for rank in _NAMES[field])

    return is_named("intent") and is_named("response")


def has_a_response(record: Record, columns: ColumnMap) -> bool:
    """A name such as `output` counts only beside an intent, as files of settings have it too."""
    keys = {column_key(name) for name in record.data}
    if columns.response and (record.has(columns.response) or record.get(columns.response) is not None):
        return True
    plain_names = _NAMES["response"][0] | _NAMES["response"][1]
    return bool(keys & plain_names) or names_a_table(keys, columns) or names_a_table(keys, ColumnMap())


def read(records: Iterable[Record], context: Context) -> Found:
    columns: dict[str, str | None] = {}
    layout: tuple[str, ...] = ()
    for record in records:
        if tuple(record.data) != layout:
            layout = tuple(record.data)
            # The first record settles the two required columns, so that no later one falls back to another.
            settled = {field: columns.get(field) for field in ("intent", "response")}
            columns = {f: _column(record, f, settled.get(f), context.options.columns) for f in _NAMES}
        values = {field: record.get(column) if column else None for field, column in columns.items()}
        is_ordering = values["group"] is not None and str(values["variant"]).strip().lower() in ("a", "b", "c")
        if not is_ordering:
            values["variant"] = None
        used = (column for field, column in columns.items() if field != "variant" or is_ordering)
        rest = record.rest(*used, PARENT_KEY)
        nested = rest.pop("meta", None)
        if isinstance(nested, str):
            with suppress(orjson.JSONDecodeError):
                nested = orjson.loads(nested)
        meta = rest | (nested if isinstance(nested, dict) else {"meta": nested})
        yield Draft(record.where, meta=_reasoning(record, columns["response"] or "") | meta, **values)


def _reasoning(record: Record, response: str) -> Json:
    """From its own column, or from the message that holds the response. A `reasoning` column may be a grader's."""
    parent, _, field = response.rpartition(".")
    message = record.get(parent) if parent and field == "content" else None
    found = record.get(REASONING_KEY) or (isinstance(message, dict) and message_reasoning(message))
    return {REASONING_KEY: found} if found else {}


def _column(record: Record, field: str, settled: str | None, columns: ColumnMap) -> str | None:
    wanted = settled or getattr(columns, field)
    if wanted == "none":
        return None
    found = [wanted] if wanted and (record.has(wanted) or record.has(wanted.split(".")[0])) else []
    if not wanted:
        ranks = ([name for name in record.data if column_key(name) in rank] for rank in _NAMES[field])
        found = next(filter(None, ranks), [])
    if len(found) > 1:
        raise record.error(f"either of {' and '.join(found)} could be the {field}. Choose with --map {field}=COLUMN.")
    if not found and (wanted or field in ("intent", "response")):
        present = ", ".join(name[:40] for name in list(record.rest(PARENT_KEY))[:20])
        raise record.error(
            f"no '{wanted or field}' column; there are: {present}. Add it, or name one with --map {field}=COLUMN."
        )
    return found[0] if found else None


TABLE = Source("table", lambda record: True, read)
