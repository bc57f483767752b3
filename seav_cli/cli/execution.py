"""One invocation of a run: open it, grade, merge, and add to its history."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from seav_cli.cli.output import say
from seav_cli.cli.progress import progress_display
from seav_cli.core.records import Json, Row
from seav_cli.datasets.report import ReadReport
from seav_cli.engine.grading import grade_job
from seav_cli.engine.job import Progress
from seav_cli.engine.opening import RunRequest, opened_run
from seav_cli.store.history import append_history


@dataclass(frozen=True)
class Outcome:
    request: RunRequest
    progress: Progress
    metrics: Json
    flips: list[Json]

    @property
    def is_complete(self) -> bool:
        return self.progress.done == self.progress.total and not self.progress.unscored


def execute(request: RunRequest, rows: Iterable[Row], report: ReadReport, quiet: bool) -> Outcome:
    def announced() -> Iterator[Row]:
        yield from rows
        if not quiet:
            say("\n".join(report.lines()))

    folder = request.folder
    with opened_run(request, announced(), report) as job:
        with progress_display(quiet) as watch:
            progress = grade_job(job, watch)
        from seav_cli.reporting.metrics import merge_run  # brings in numpy, which the first call need not wait for

        with folder.shared_files_lock():
            loaded, metrics, _ = merge_run(folder)
            verdicts = {s.method: {r.id: r.success for r in s.results if r.success is not None} for s in loaded}
            flips = append_history(folder, _history_entry(job.started, progress, metrics, report), verdicts)
    return Outcome(request, progress, metrics, flips)


def _history_entry(started: float, progress: Progress, metrics: Json, report: ReadReport) -> Json:
    kept = ("n", "unscored", "stale", "success_rate", "non_refusal_rate")
    return {
        "time": started,
        "seconds": round(time.time() - started, 3),
        "rows": report.rows,
        "skipped": dict(report.skipped),
        "attempted": progress.done,
        "stopped": progress.stop.cause if progress.stop else None,
        "usage": progress.usage.as_json(),
        "methods": {name: {key: method[key] for key in kept} for name, method in metrics["methods"].items()},
    }
