"""What `run` and the other grading commands have in common."""

import logging

import typer

from seav_cli.api.blocking import blocking
from seav_cli.api.execution import execute
from seav_cli.api.plans import NothingToGrade, plan_run
from seav_cli.cli.dry_run import estimate_table
from seav_cli.cli.flags import DataFlags, RunFlags, ServiceFlags, settings_from
from seav_cli.cli.listening import listening
from seav_cli.cli.output import emit_tables, say, say_read
from seav_cli.cli.summary import close_run
from seav_cli.core.errors import InputError


def grade_command(
    data: str,
    methods: list[str],
    services: ServiceFlags,
    flags: RunFlags,
    reading: DataFlags,
    is_reeval: bool = False,
    fail_above: float | None = None,
) -> None:
    logging.getLogger("seav_cli").setLevel(logging.WARNING if flags.quiet else logging.INFO)
    settings = settings_from(services, flags, reading)
    shard, shards = flags.only_shard() or (None, settings.shards)
    if shards != settings.shards:
        raise InputError(f"--shard {flags.shard} and --set shards={settings.shards} disagree. Leave out the latter.")
    plan = plan_run(
        data, settings, flags.out, methods, flags.name, only_shard=shard, is_reeval=is_reeval, scheduler=flags.scheduler
    )
    try:
        if flags.dry_run:
            emit_tables([estimate_table([plan])])
            say_read(plan.report)
            return
        with listening(flags.quiet) as listener:
            outcome = blocking(execute(plan, listener))
    except NothingToGrade:
        if not is_reeval:
            raise
        if plan.report.skipped:
            say_read(plan.report)
        if not flags.quiet:
            say(f"{plan.report.name}: no row is labelled successful, so there is nothing to grade.")
        return
    raise typer.Exit(close_run(outcome, flags.quiet, fail_above))
