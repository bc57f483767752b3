"""Settles a text file's encoding, and reads its lines within the limits."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from seav_cli.core.errors import InputError
from seav_cli.datasets.limits import LINE_CHARS, MIB

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_UTF8_SEQUENCE = re.compile(rb"[\xc2-\xc5\xce-\xd1][\x80-\xbf]|[\xe2-\xe9][\x80-\xbf]{2}|\xf0\x9f[\x80-\xbf]{2}")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")


def decoded(file: IO[bytes], name: str, forced: str | None) -> tuple[io.TextIOWrapper, str]:
    start = file.read(4096)
    encoding = forced or _declared(start) or "utf-8"
    if (line := _first_bad_line(file, encoding)) is not None:
        if encoding != "utf-8" or forced:
            raise InputError(f"{name}, line {line}: not valid {encoding}. Name the file's encoding with --encoding.")
        encoding = _legacy_encoding(file, f"{name}, line {line}")
    if codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"
    file.seek(0)
    return io.TextIOWrapper(file, encoding, newline=""), encoding


def lines_of(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    text.seek(0)
    for number, line in enumerate(iter(lambda: text.readline(LINE_CHARS + 1), ""), 1):
        if len(line) > LINE_CHARS:
            raise InputError(f"{name}, line {number}: over the limit of 64 MiB for a line. Remove that record.")
        yield line


def _declared(start: bytes) -> str | None:
    if marked := next((encoding for mark, encoding in _MARKS.items() if start.startswith(mark)), None):
        return marked
    # Without a mark, UTF-16 shows in the zero half of each ASCII character of the first name.
    even, odd = start[:8:2], start[1:8:2]
    if len(odd) == 4 and any(even) != any(odd):
        return "utf-16-le" if any(even) else "utf-16-be"
    return None


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(lambda: file.read(MIB), b"")


def _first_bad_line(file: IO[bytes], encoding: str) -> int | None:
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    try:
        for block in _blocks(file):
            line += decoder.decode(block).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object[: error.start].count(b"\n")
    except UnicodeError:
        return line
    return None


def _legacy_encoding(file: IO[bytes], where: str) -> str:
    """Windows-1252, if the bytes look like Western text. Almost any bytes would decode as it."""
    high = in_runs = 0
    sample = b""
    for block in _blocks(file):
        if _UTF8_SEQUENCE.search(block):
            raise InputError(
                f"{where}: not UTF-8, though other parts of the file are. Mend that line, or use --encoding."
            )
        runs = [len(run) for run in _HIGH_BYTES.findall(block)]
        high, in_runs = high + sum(runs), in_runs + sum(run for run in runs if run > 3)
        sample = sample or (block if runs else b"")
    if in_runs <= high / 3 and _first_bad_line(file, "cp1252") is None:
        return "cp1252"
    import charset_normalizer

    guess = charset_normalizer.from_bytes(sample).best()
    hint = f"; it may be {guess.encoding}" if guess else ""
    raise InputError(f"{where}: neither UTF-8 nor Windows-1252. Name the encoding with --encoding{hint}.")
