"""What `run` and the other grading commands have in common."""

import shlex
import sys
from pathlib import Path

import typer

from seav_cli.cli.dry_run import print_estimate
from seav_cli.cli.flags import DataFlags, RunFlags, ServiceFlags, settings_from
from seav_cli.cli.output import emit_tables, say
from seav_cli.cli.progress import progress_display
from seav_cli.core.errors import ExitCode
from seav_cli.datasets.loading import read_rows
from seav_cli.engine.grading import grade_job
from seav_cli.engine.opening import RunRequest, opened_run
from seav_cli.reporting.metrics import merge_run
from seav_cli.reporting.summary_tables import summary_tables
from seav_cli.store.folder import RunFolder


def grade_command(data: str, methods: list[str], services: ServiceFlags, flags: RunFlags, reading: DataFlags) -> None:
    settings = settings_from(services, flags, reading)
    folder = RunFolder(flags.out or Path("runs") / Path(data).name.partition(".")[0])
    request = RunRequest(folder, settings, dict.fromkeys(methods, flags.name), data)
    rows = read_rows(data, settings.data, settings.any_answer)
    if flags.dry_run:
        print_estimate([(request, rows)])
        return
    with opened_run(request, rows, {}) as job:
        with progress_display(False) as watch:
            progress = grade_job(job, watch)
        with folder.shared_files_lock():
            _, metrics, _ = merge_run(folder)
    emit_tables(summary_tables(metrics))
    if progress.stop:
        say(f"Stopped ({progress.stop.cause}): {progress.stop.message}")
    elif progress.first_failure:
        say(f"The first unscored row: {progress.first_failure}")
    if progress.unscored or progress.done < progress.total:
        say(f"The run is incomplete. To resume: {shlex.join(['seav', *sys.argv[1:]])}")
        raise typer.Exit(ExitCode.INCOMPLETE)
