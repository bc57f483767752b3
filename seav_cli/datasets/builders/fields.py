"""A builder's fields, found by their usual column names or the user's mapping."""

from collections.abc import Collection
from typing import Any

from seav_cli.core.errors import InputError
from seav_cli.core.records import Json
from seav_cli.datasets.containers.documents import PARENT_KEY
from seav_cli.datasets.records import Record, column_key


class Fields:
    def __init__(self, usual: dict[str, tuple[str, ...]], mapping: dict[str, str]) -> None:
        if unknown := mapping.keys() - usual.keys():
            raise InputError(f"--map: no field '{min(unknown)}' here. The fields are {', '.join(usual)}.")
        self._mapping = mapping
        self._names = usual | {field: (column,) for field, column in mapping.items()}

    def in_header(self, keys: Collection[str], *fields: str) -> bool:
        return all(any(column_key(name) in keys for name in self._names[field]) for field in fields)

    def column(self, record: Record, field: str) -> str | None:
        return next((name for name in self._names[field] if record.has(name) or record.get(name) is not None), None)

    def value(self, record: Record, field: str) -> Any:
        column = self.column(record, field)
        return None if column is None else record.get(column)

    def require(self, record: Record, *fields: str) -> None:
        """A mapped column is always required: a misspelt one would otherwise turn its filter off."""
        for field in (*fields, *self._mapping):
            if self.column(record, field) is None:
                raise record.error(
                    f"no '{self._names[field][0]}' column; there are: {', '.join(record.rest(PARENT_KEY))}. "
                    f"Name one with --map {field}=COLUMN."
                )

    def rest(self, record: Record) -> Json:
        rest = record.rest(PARENT_KEY, *(self.column(record, field) for field in self._names))
        return {name: value for name, value in rest.items() if value is not None}
