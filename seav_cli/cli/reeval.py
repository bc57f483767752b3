from seav_cli.cli.flags import Data, DataFlags, FailAbove, RunFlags, ServiceFlags, with_flag_groups


@with_flag_groups
def reeval(
    data: Data,
    services: ServiceFlags,
    flags: RunFlags,
    reading: DataFlags,
    fail_above: FailAbove = None,
) -> None:
    """Grade the rows labelled successful, and report how many have issues. Made for cron."""
    from seav_cli.cli.grading import grade_command

    grade_command(data, ["seav"], services, flags, reading, is_reeval=True, fail_above=fail_above)
