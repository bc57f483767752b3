from typing import Annotated

from typer import Argument, Option

from seav_cli.cli.flags import Run
from seav_cli.cli.output import emit


def show(
    run: Run,
    row_id: Annotated[str, Argument(metavar="ID", help="The row's id.")],
    as_json: Annotated[bool, Option("--json", help="Print the row and its results as JSON.")] = False,
) -> None:
    """Show one row, and why each method gave its verdict."""
    from dataclasses import asdict

    from seav_cli.api.stored import one_row
    from seav_cli.reporting.formats import as_json_text
    from seav_cli.reporting.one_row import row_text

    row, results = one_row(run, row_id)
    emit(as_json_text({"row": asdict(row), "results": results}) if as_json else row_text(row, results))
