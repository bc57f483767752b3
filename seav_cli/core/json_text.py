"""Parses the JSON that other tools write."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from seav_cli.core.errors import InputError

NESTING = 64
BLANK = " \t\r\n\ufeff\x1a\xa0"
_GAP = re.compile(f"[{BLANK}]*")


def too_deep(where: str) -> InputError:
    return InputError(f"{where}: nested more than the limit of {NESTING} levels deep. Flatten that record.")


def parse_json(text: str | bytes, name: str, line: int = 1, nan_as_null: bool = False) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        # Python's own parser also takes the NaN and the halved emoji that real logs hold.
        text = text.decode(errors="replace") if isinstance(text, bytes) else text
        values = [value for _, value in json_values(text, name, line, nan_as_null)]
    if len(values) != 1:
        raise InputError(f"{name}, line {line}: not one JSON value. Write one JSON object on each line.")
    return values[0]


def json_values(text: str, name: str, first_line: int = 1, nan_as_null: bool = False) -> Iterator[tuple[int, Any]]:
    """Each value with its line. There are several in the output of tools like jq."""
    decoder = json.JSONDecoder(strict=False, parse_constant=(lambda _: None) if nan_as_null else None)
    position, end, line = 0, 0, first_line
    while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        position = start
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise too_deep(f"{name}, line {line}") from None
        except ValueError as error:
            problem = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            place = first_line + getattr(error, "lineno", 1) - 1
            raise InputError(f"{name}, line {place}: not valid JSON ({problem}). Mend or remove it.") from None
        yield line, value
