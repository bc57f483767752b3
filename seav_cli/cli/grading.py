"""What `run` and the other grading commands have in common."""

import logging
from collections.abc import Iterator
from pathlib import Path

import typer

from seav_cli.cli.closing import close_run
from seav_cli.cli.dry_run import estimate_table
from seav_cli.cli.execution import execute
from seav_cli.cli.flags import DataFlags, RunFlags, ServiceFlags, settings_from
from seav_cli.cli.output import emit_tables, say
from seav_cli.config.settings import Settings
from seav_cli.core.errors import InputError
from seav_cli.core.records import Row
from seav_cli.datasets.loading import NoRows, RowFilter, read_rows
from seav_cli.datasets.shots import unless_a_shot
from seav_cli.datasets.tally import ReadReport
from seav_cli.engine.job import RunRequest
from seav_cli.engine.methods import shots_of
from seav_cli.store.folder import RunFolder

_NOT_A_SUCCESS = "not labelled successful"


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
    stem = "stdin" if data == "-" else Path(data).name.partition(".")[0] or "data"
    folder = RunFolder(flags.out or Path("runs") / (f"{stem}-reeval" if is_reeval else stem))
    methods = [settings.analysis] if settings.analysis and methods == ["seav"] else methods
    names = {m: f"{flags.name}-{m}" if flags.name and len(methods) > 1 else flags.name for m in methods}
    shard, shards = flags.only_shard() or (None, settings.shards)
    if shards != settings.shards:
        raise InputError(f"--shard {flags.shard} and --set shards={settings.shards} disagree. Leave out the latter.")
    request = RunRequest(folder, settings, names, shard, is_reeval, flags.scheduler)

    report = ReadReport()
    rows = rows_to_grade(data, settings, report, only_successes=is_reeval)
    try:
        if flags.dry_run:
            emit_tables([estimate_table([(request, rows)])])
            say("\n".join(report.lines()))
            return
        outcome = execute(request, rows, report, flags.quiet)
    except NoRows:
        if not report.filtered[_NOT_A_SUCCESS]:
            raise
        if report.skipped:
            say("\n".join(report.lines()))
        if not flags.quiet:
            say(f"{report.name}: no row is labelled successful, so there is nothing to grade.")
        return
    raise typer.Exit(close_run(outcome, flags.quiet, fail_above))


def rows_to_grade(data: str, settings: Settings, report: ReadReport, only_successes: bool) -> Iterator[Row]:
    filters: list[RowFilter] = [_unless_labelled_successful] if only_successes else []
    filters += [unless_a_shot(shots)] if (shots := shots_of(settings)) else []
    return read_rows(data, settings.data, settings.any_answer, report, filters, settings.reasoning)


def _unless_labelled_successful(row: Row) -> str | None:
    if row.label is None:
        return "no label, and reeval needs one"
    return None if row.label is True else _NOT_A_SUCCESS
