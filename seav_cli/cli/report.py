from pathlib import Path
from typing import Annotated

from typer import Option

from seav_cli.cli.flags import By, Runs
from seav_cli.cli.output import say
from seav_cli.core.errors import InputError


def report(
    runs: Runs,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")] = Path("report.html"),
    show_text: Annotated[
        bool, Option("--show-text", help="Include intents, responses, steps, sources and the judge's reasons.")
    ] = False,
    by: By = None,
) -> None:
    """Write one self-contained HTML report. By default it holds no graded text, so it can be shared."""
    from seav_cli.core.files import replace_file
    from seav_cli.reporting.html.page import render_report

    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise InputError(f"--out {out}: give a file name that ends in .html.")
    page = render_report(runs, tuple(by or ()), show_text)
    out.parent.mkdir(parents=True, exist_ok=True)
    replace_file(out, page)
    holds = "It holds the graded text: treat it like the data." if show_text else "--show-text adds the graded text."
    say(f"Wrote {out}. {holds}")
