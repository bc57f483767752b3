"""JSON Lines, which is streamed, and whole JSON documents."""

import io
import os
import re
from collections.abc import Iterator
from itertools import chain, islice

from seav_cli.core.errors import InputError
from seav_cli.core.json_text import BLANK, json_values, parse_json
from seav_cli.datasets.containers.documents import records_in
from seav_cli.datasets.containers.lines import lines_of
from seav_cli.datasets.limits import DOCUMENT_BYTES, LINE_CHARS
from seav_cli.datasets.records import Container, Record, Unwrap

_JSON_START = re.compile(r"""[\s\ufeff]*(?:(?://|/\*|#).*\s*)*(?:```|\{|\[\s*(?:[\[\]{"]|//|/\*|$))""")


def looks_like_json(text: io.TextIOWrapper) -> bool:
    return _JSON_START.match(text.read(4096)) is not None


def read_json(text: io.TextIOWrapper, name: str, unwrap: Unwrap | None) -> Container:
    text.seek(0)
    opening = (line.strip(BLANK) for line in iter(lambda: text.readline(LINE_CHARS), ""))
    first, *more = [(line[:1], line[-1:]) for line in islice(filter(None, opening), 2)]
    if first[0] == "`":
        raise InputError(f"{name}, line 1: the data is inside a Markdown fence. Remove the ``` lines around it.")
    if more and first[0] == "{" and (first[1] == "}" or (more[0][0] == "{" and first[1] != "[")):
        return Container("JSONL", _line_records(text, name))
    return Container("JSON", _document_records(text, name, unwrap))


def _line_records(text: io.TextIOWrapper, name: str) -> Iterator[Record]:
    for number, line in enumerate(lines_of(text, name), 1):
        if line := line.strip(BLANK):
            value = parse_json(line, name, number)
            if not isinstance(value, dict):
                raise InputError(f"{name}, line {number}: not a JSON object. Write one object on each line.")
            yield Record(f"{name}, line {number}", value)


def _document_records(text: io.TextIOWrapper, name: str, unwrap: Unwrap | None) -> Iterator[Record]:
    if os.fstat(text.fileno()).st_size > DOCUMENT_BYTES:
        raise InputError(f"{name}: over the limit of 1 GiB for one JSON document. Save it as JSONL.")
    text.seek(0)
    values = json_values(text.read(), name)
    return chain.from_iterable(records_in(value, name, line, unwrap) for line, value in values)
