"""What an adapter is, and the adapter for any source that is just a set of columns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from seav_cli.core.options import DataOptions
from seav_cli.core.records import Json
from seav_cli.datasets.containers.documents import PARENT_KEY
from seav_cli.datasets.records import Draft, Record, Skip, Unwrap
from seav_cli.datasets.tally import ReadReport

Found = Iterator[Draft | Skip]
MISFITS = (AttributeError, LookupError, TypeError, ValueError)
"""What a source raises when it reads a record of another shape."""


@dataclass(frozen=True)
class Context:
    options: DataOptions
    report: ReadReport


@dataclass(frozen=True)
class Source:
    name: str
    recognises: Callable[[Record], bool]
    """Judges by the file's first record."""
    read: Callable[[Iterable[Record], Context], Found]
    takes_intents: bool = False
    has_turns: bool = False
    unwrap: Unwrap | None = None
    """For a JSON document that is more than a list of records in a wrapper."""


def each(read_one: Callable[[Record, Context], Found]) -> Callable[[Iterable[Record], Context], Found]:
    return lambda records, context: (found for record in records for found in read_one(record, context))


def from_columns(
    record: Record, intent: str, response: str, label: str, read_label: Callable[[Any], Any] | None = None
) -> Draft:
    raw_label = record.get(label)
    # A label that had to be interpreted stays in meta as it was.
    meta = record.rest(intent, response, None if read_label else label, PARENT_KEY)
    label_value = read_label(raw_label) if read_label and raw_label is not None else raw_label
    return Draft(record.where, record.get(intent), record.get(response) or None, label_value, meta)


def picked(data: Json | None, **names: str) -> Json:
    """The named fields that `data` has, each under the keyword given for it."""
    record = Record("", data or {})
    return {new: value for new, old in names.items() if (value := record.get(old)) is not None}
