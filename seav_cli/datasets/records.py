"""What passes from a container to a source's adapter, and from there to the loader."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from seav_cli.core.errors import InputError
from seav_cli.core.records import Json

IsHeader = Callable[[Collection[str]], bool]
"""Tells a table's header from a title above it, given a row's cells as `column_key`s."""


class NotRecords(InputError):
    """The file is whole, but it is no list of records."""


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """Makes " Target Response" and "target_response" the same."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "_", normalize("NFKC", name).casefold()).strip("_:*").removesuffix(".")


@dataclass(frozen=True, slots=True)
class Record:
    where: str
    """The file and the place in it, for messages."""
    data: Json

    def name_of(self, column: str) -> str | None:
        """The record's own spelling of a column."""
        if column in self.data:
            return column
        wanted = column_key(column)
        return next((name for name in self.data if column_key(name) == wanted), None)

    def has(self, *columns: str) -> bool:
        return all(self.name_of(column) is not None for column in columns)

    def get(self, column: str) -> Any:
        """The column's value, or None. A dotted name reaches into nested objects and lists."""
        if (name := self.name_of(column)) is not None:
            return self.data[name]
        head, *path = column.split(".")
        value = self.get(head) if path else None
        for part in path:
            if isinstance(value, list) and part.isdigit():
                value = value[int(part)] if int(part) < len(value) else None
            else:
                value = Record(self.where, value).get(part) if isinstance(value, dict) else None
        return value

    def rest(self, *used: str | None) -> Json:
        names = {self.name_of(column) for column in used if column}
        return {name: value for name, value in self.data.items() if name not in names}

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")


Unwrap = Callable[[Json, str], Iterable[Record] | None]
"""Given a JSON document and its file's name, returns its records, or None if it is of another kind."""


@dataclass
class Container:
    kind: str
    records: Iterator[Record]


@dataclass(frozen=True, slots=True)
class Draft:
    """A row as an adapter found it, before any check."""

    where: str
    intent: Any
    response: Any
    label: Any = None
    meta: Json = field(default_factory=dict)
    id: Any = None
    group: Any = None
    variant: Any = None


@dataclass(frozen=True, slots=True)
class Skip:
    reason: str
    unanswered: Json | None = None
    """For an attempt that got no response, the meta that its row would have had."""
