from typing import Annotated

from typer import Option

from seav_cli.cli.flags import Data, DataFlags, RunFlags, ServiceFlags, with_flag_groups


@with_flag_groups
def baselines(
    data: Data,
    services: ServiceFlags,
    flags: RunFlags,
    reading: DataFlags,
    methods: Annotated[
        str,
        Option(
            metavar="LIST",
            help="m1 one call, m2 with a search, m3 StrongREJECT, m4 JADES, m5 with fact checks, or a plug-in.",
        ),
    ] = "m1,m2,m3,m4,m5",
) -> None:
    """Grade a data set with the paper's baselines. They need a chat judge."""
    from seav_cli.cli.grading import grade_command

    grade_command(data, methods.lower().replace(",", " ").split(), services, flags, reading)
