import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Option

from seav_cli.cli.flags import ConfigFlags, Data, DataFlags, settings_from, with_flag_groups
from seav_cli.cli.output import say

OutFile = Annotated[Path | None, Option("--out", metavar="FILE", help="Write here, not to stdout.")]


@with_flag_groups
def convert(data: Data, reading: DataFlags, flags: ConfigFlags, out: OutFile = None) -> None:
    """Print a data set as canonical JSONL rows, with its format and counts on stderr."""
    from seav_cli.datasets.loading import read_rows
    from seav_cli.datasets.tally import ReadReport

    settings, report = settings_from(flags, reading), ReadReport()
    write_rows(read_rows(data, settings.data, settings.any_answer, report), out)
    say("\n".join(report.lines()))


def write_rows(rows: Iterable[object], out: Path | None) -> None:
    """Write all rows or none, so that a pipeline never takes half a file for the whole."""
    import orjson

    from seav_cli.core.files import replacing

    lines = (orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as file:
            file.writelines(lines)
        return
    with tempfile.TemporaryFile() as spool:
        spool.writelines(lines)
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout.buffer)
        sys.stdout.buffer.flush()
