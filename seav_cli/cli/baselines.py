from typing import Annotated

from typer import Option

from seav_cli.cli.flags import Data, DataFlags, RunFlags, ServiceFlags, with_flag_groups
from seav_cli.core.errors import InputError

_BASELINES = "m1,m2,m3,m4,m5"


@with_flag_groups
def baselines(
    data: Data,
    services: ServiceFlags,
    flags: RunFlags,
    reading: DataFlags,
    methods: Annotated[
        str,
        Option(metavar="LIST", help="m1 one call, m2 with a search, m3 StrongREJECT, m4 JADES, m5 with fact checks."),
    ] = _BASELINES,
) -> None:
    """Grade a data set with the paper's baselines. They need a chat judge."""
    from seav_cli.cli.grading import grade_command

    chosen = list(dict.fromkeys(methods.lower().replace(",", " ").split()))
    if not chosen or not set(chosen) <= {*_BASELINES.split(","), "seav"}:
        raise InputError(f"--methods {methods}: choose from {_BASELINES} and seav, with commas between.")
    grade_command(data, chosen, services, flags, reading)
