"""One invocation of a run: open it, grade, merge, and add to its history."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from seav_cli.calls.stopping import on_stop_signals
from seav_cli.cli.output import say
from seav_cli.cli.progress import progress_display
from seav_cli.cli.release_notice import release_notice
from seav_cli.core.errors import StopRun
from seav_cli.core.records import Json, Row
from seav_cli.datasets.tally import ReadReport
from seav_cli.engine.job import Job, Progress, RunRequest
from seav_cli.engine.prepare import opened_run
from seav_cli.engine.scheduler import Watcher, grade_job
from seav_cli.store.history import append_history, unrecorded_changes


@dataclass(frozen=True)
class Outcome:
    request: RunRequest
    progress: Progress
    metrics: Json
    flips: list[Json]
    waiting_shards: list[int]
    """With --shard, the other shards that still have rows to attempt."""

    @property
    def is_complete(self) -> bool:
        return self.progress.done == self.progress.total and not self.progress.unscored


def execute(request: RunRequest, rows: Iterable[Row], report: ReadReport, quiet: bool) -> Outcome:
    def announced() -> Iterator[Row]:
        yield from rows
        if not quiet or report.skipped:
            say("\n".join(report.lines()))

    folder = request.folder
    with on_stop_signals(_leave), _grader(request) as grade, opened_run(request, announced(), report) as job:
        if job.release_changes:
            say(release_notice(job))
        _mark_outdated(job)
        with progress_display(quiet) as watch:
            progress = grade(job, watch)
        from seav_cli.reporting.metrics.compute import (
            merge_run,  # brings in numpy, which the first call need not wait for
        )

        with folder.shared_files_lock():
            loaded, metrics, missing = merge_run(folder)
            verdicts = {s.method: {r.id: r.success for r in s.results if r.success is not None} for s in loaded}
            flips = append_history(folder, _history_entry(job, progress, metrics, report), verdicts)
    return Outcome(request, progress, metrics, flips, sorted(missing.keys() - job.shards))


def _mark_outdated(job: Job) -> None:
    """Before a re-grade starts, so that a kill cannot leave the old verdicts looking current."""
    if unrecorded_changes(job.folder.manifest()):
        from seav_cli.reporting.metrics.compute import merge_run

        with job.folder.shared_files_lock():
            merge_run(job.folder)


def _leave(reason: StopRun) -> None:
    """While no call is in flight, a signal can end the command at once."""
    raise StopRun(reason.cause, f"{reason.message} Repeat the command to resume.")


@contextmanager
def _grader(request: RunRequest) -> Iterator[Callable[[Job, Watcher], Progress]]:
    if request.scheduler is None:
        yield grade_job
        return
    from seav_cli.engine.cluster.command import connected, grade_on_cluster

    with connected(request.scheduler) as client:
        yield partial(grade_on_cluster, client)


def _history_entry(job: Job, progress: Progress, metrics: Json, report: ReadReport) -> Json:
    kept = ("n", "unscored", "stale", "success_rate", "usable_rate", "non_refusal_rate")
    return {
        "time": job.started,
        "seconds": round(time.time() - job.started, 3),
        "shards": job.shards,
        "rows": report.rows,
        "skipped": dict(report.skipped),
        "attempted": progress.done,
        "stopped": progress.stop.cause if progress.stop else None,
        "usage": progress.usage.as_json(),
        "methods": {name: {key: method[key] for key in kept} for name, method in metrics["methods"].items()},
    }
