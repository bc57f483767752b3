"""Reads a text file's lines within the limits."""

import io
from collections.abc import Iterator

from seav_cli.core.errors import InputError
from seav_cli.datasets.limits import LINE_CHARS


def lines_of(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    text.seek(0)
    for number, line in enumerate(iter(lambda: text.readline(LINE_CHARS + 1), ""), 1):
        if len(line) > LINE_CHARS:
            raise InputError(f"{name}, line {number}: over the limit of 64 MiB for a line. Remove that record.")
        yield line
