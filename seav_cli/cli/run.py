from seav_cli.cli.flags import Data, DataFlags, FailAbove, RunFlags, ServiceFlags, with_flag_groups


@with_flag_groups
def run(data: Data, services: ServiceFlags, flags: RunFlags, reading: DataFlags, fail_above: FailAbove = None) -> None:
    """Grade a data set with SEAV. Repeat the command to resume it."""
    from seav_cli.cli.grading import grade_command

    grade_command(data, ["seav"], services, flags, reading, fail_above=fail_above)
