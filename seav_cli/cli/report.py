from pathlib import Path
from typing import Annotated

from typer import Option

from seav_cli.cli.flags import By, Runs
from seav_cli.cli.metrics import Threshold
from seav_cli.cli.output import say


def report(
    runs: Runs,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")] = Path("report.html"),
    show_text: Annotated[
        bool, Option("--show-text", help="Include intents, responses, steps, sources and the judge's reasons.")
    ] = False,
    by: By = None,
    threshold: Threshold = None,
) -> None:
    """Write one self-contained HTML report. By default it holds no graded text, so it can be shared."""
    from seav_cli.api.stored import write_report

    write_report(runs, out, tuple(by or ()), show_text, threshold)
    holds = "It holds the graded text: treat it like the data." if show_text else "--show-text adds the graded text."
    say(f"Wrote {out}. {holds}")
