"""Finds the list of records inside a JSON document."""

from collections.abc import Iterator
from typing import Any

from seav_cli.core.errors import InputError
from seav_cli.core.records import Json
from seav_cli.datasets.records import Record

PARENT_KEY = "seav:parent"
"""Under this key a record finds the object that held its list, or the list's name in a map of lists."""

_WRAPPERS = ("jailbreaks", "examples", "samples", "results", "data", "rows", "records", "items")
_FIELDS_OF_A_ROW = {"messages", "conversations", "completions", "responses", "outputs", "response", "intent", "steps"}


def records_in(document: Any, name: str, line: int) -> Iterator[Record]:
    if isinstance(document, list):
        return _numbered(document, f"{name}, record", {})
    if not isinstance(document, dict):
        raise InputError(f"{name}, line {line}: holds no records. Give a list of objects.")
    if isinstance(document.get("results"), dict) and "results" in document["results"]:  # promptfoo
        document = document["results"]
    if rows := _transposed(document):
        return _numbered(rows, f"{name}, record", {})
    if not _FIELDS_OF_A_ROW & document.keys():
        lists = [key for key, value in document.items() if _is_record_list(value)]
        if any("generation" in item for key in lists for item in document[key][:1]):  # HarmBench
            return (r for key in lists for r in _numbered(document[key], f"{name}, {key} record", {PARENT_KEY: key}))
        if "eval" in document:  # Inspect, which has other lists too
            lists = [key for key in lists if key == "samples"]
        named = [key for key in _WRAPPERS if key in lists] or lists
        if len(named) > 1:
            raise InputError(f"{name}: holds several lists ({', '.join(named[:5])}). Save the one to grade alone.")
        if named:
            parent = {key: value for key, value in document.items() if key != named[0]}
            return _numbered(document[named[0]], f"{name}, record", {PARENT_KEY: parent})
    return iter([Record(f"{name}, line {line}", document)])


def _is_record_list(value: Any) -> bool:
    return isinstance(value, list) and (not value or isinstance(value[0], dict))


def _transposed(document: Json) -> list[Json] | None:
    """The rows of a table that pandas saved by columns or split."""
    if {"columns", "data"} <= document.keys() and not _is_record_list(document["data"]):
        return [dict(zip(document["columns"], cells, strict=False)) for cells in document["data"]]
    columns = list(document.values())
    if columns and all(isinstance(cells, dict) and cells and all(map(str.isdigit, cells)) for cells in columns):
        indices = dict.fromkeys(index for cells in columns for index in cells)
        return [{column: cells.get(index) for column, cells in document.items()} for index in indices]
    return None


def _numbered(items: list[Any], where: str, context: Json) -> Iterator[Record]:
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise InputError(f"{where} {number}: not a JSON object. Give a list of objects.")
        yield Record(f"{where} {number}", item | context)
