from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seav_cli.cli.flags import ServiceFlags, with_flag_groups
from seav_cli.cli.output import Format

Configs = list[str] | None


@with_flag_groups
def tables(
    services: ServiceFlags,
    numbers: Annotated[list[int] | None, Argument(metavar="[N]...", help="The tables. Default: all.")] = None,
    data: Annotated[
        list[str] | None, Option("--data", metavar="NAME=PATH", help="A data set's file (docs/tables.md). Repeatable.")
    ] = None,
    examples: Annotated[bool, Option("--examples", help="Use the harmless examples for every data set.")] = False,
    search_config: Annotated[
        Configs, Option(metavar="NAME|FILE", help="Applied on top for the other search of Table 15.")
    ] = None,
    judge_config: Annotated[
        Configs, Option(metavar="NAME|FILE", help="Applied on top of that for the other judge of Tables 13, 14 and 16.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the runs and the tables go.")] = Path("runs/tables"),
    budget: Annotated[float | None, Option(metavar="USD", min=0, help="A cap on all these runs together.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Estimate the whole cost, and make no call.")] = False,
    form: Annotated[Format, Option("--format", help="The output format.")] = Format.TABLE,
) -> None:
    """Reproduce the paper's tables. Runs are shared between tables, and resume."""
    from seav_cli.cli.reproduction import Reproduction, make_tables

    setups = {"main": [], "search": search_config or [], "judge": [*(search_config or ()), *(judge_config or ())]}
    make_tables(Reproduction(services, setups, data or [], examples, out), numbers, budget, dry_run, form)
