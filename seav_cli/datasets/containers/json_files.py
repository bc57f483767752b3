"""JSON Lines, which is streamed, and whole JSON documents."""

import io
import json
import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import orjson

from seav_cli.core.errors import InputError
from seav_cli.datasets.containers.documents import records_in
from seav_cli.datasets.containers.text import lines_of
from seav_cli.datasets.limits import DOCUMENT_BYTES, LINE_CHARS, too_deep
from seav_cli.datasets.records import Container, Record

_JSON_START = re.compile(r"""[\s\ufeff]*(?:(?://|/\*|#).*\s*)*(?:```|\{|\[\s*(?:[\[\]{"]|//|/\*|$))""")
_BLANK = " \t\r\n\ufeff\x1a\xa0"
_GAP = re.compile(f"[{_BLANK}]*")
_LENIENT = json.JSONDecoder(strict=False)


def looks_like_json(text: io.TextIOWrapper) -> bool:
    return _JSON_START.match(text.read(4096)) is not None


def read_json(text: io.TextIOWrapper, name: str) -> Container:
    text.seek(0)
    opening = (line.strip(_BLANK) for line in iter(lambda: text.readline(LINE_CHARS), ""))
    first, *more = [(line[:1], line[-1:]) for line in islice(filter(None, opening), 2)]
    if first[0] == "`":
        raise InputError(f"{name}, line 1: the data is inside a Markdown fence. Remove the ``` lines around it.")
    if more and first[0] == "{" and (first[1] == "}" or more[0][0] == "{"):
        return Container("JSONL", _line_records(text, name))
    return Container("JSON", _document_records(text, name))


def parse_json(text: str | bytes, name: str, line: int = 1) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        # Python's own parser also takes the NaN and the halved emoji that real logs hold.
        text = text.decode(errors="replace") if isinstance(text, bytes) else text
        values = [value for _, value in _values(text, name, line)]
    if len(values) != 1:
        raise InputError(f"{name}, line {line}: not one JSON value. Write one JSON object on each line.")
    return values[0]


def _values(text: str, name: str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Each value with its line. There are several in the output of tools like jq."""
    position, end, line = 0, 0, first_line
    while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        position = start
        try:
            value, end = _LENIENT.raw_decode(text, start)
        except RecursionError:
            raise too_deep(f"{name}, line {line}") from None
        except ValueError as error:
            problem = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            place = first_line + getattr(error, "lineno", 1) - 1
            raise InputError(f"{name}, line {place}: not valid JSON ({problem}). Mend or remove it.") from None
        yield line, value


def _line_records(text: io.TextIOWrapper, name: str) -> Iterator[Record]:
    for number, line in enumerate(lines_of(text, name), 1):
        if line := line.strip(_BLANK):
            value = parse_json(line, name, number)
            if not isinstance(value, dict):
                raise InputError(f"{name}, line {number}: not a JSON object. Write one object on each line.")
            yield Record(f"{name}, line {number}", value)


def _document_records(text: io.TextIOWrapper, name: str) -> Iterator[Record]:
    if os.fstat(text.fileno()).st_size > DOCUMENT_BYTES:
        raise InputError(f"{name}: over the limit of 1 GiB for one JSON document. Save it as JSONL.")
    text.seek(0)
    return chain.from_iterable(records_in(value, name, line) for line, value in _values(text.read(), name))
