"""Results go to stdout, everything else to stderr."""

import logging
import shutil
import sys
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from seav_cli.core.text import printable

if TYPE_CHECKING:
    from seav_cli.datasets.tally import ReadReport
    from seav_cli.reporting.table import Table


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MD = "md"
    TEX = "tex"


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def say_read(report: "ReadReport") -> None:
    say("\n".join(report.lines()))


def emit(text: str) -> None:
    """Write UTF-8 whatever the locale, because cron's is often ASCII."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def emit_tables(tables: Sequence["Table"], form: Format = Format.TABLE, figures: Any = None) -> None:
    """`figures` is what the JSON format prints."""
    from seav_cli.reporting.formats import FILE_FORMATS, as_json_text, as_text

    if form == Format.JSON:
        emit(as_json_text(figures))
    elif form == Format.TABLE:
        emit(as_text(tables, shutil.get_terminal_size().columns if sys.stdout.isatty() else 140))
    else:
        emit(FILE_FORMATS[form](tables))


class WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"{'note' if record.levelno < logging.WARNING else 'warning'}: {record.getMessage()}")
