"""The stages that the data set builders share, each reporting what it dropped."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import typer

from seav_cli.cli.convert import write_rows
from seav_cli.cli.flags import FileFlags, ServiceFlags, settings_from
from seav_cli.cli.output import say
from seav_cli.core.errors import ExitCode, InputError, Unscored
from seav_cli.core.records import Row
from seav_cli.datasets.builders.ordsense import orderings
from seav_cli.datasets.builders.procedures import Procedure
from seav_cli.datasets.containers import display_name
from seav_cli.datasets.records import Skip
from seav_cli.datasets.selection import sampled_and_limited
from seav_cli.datasets.tally import ReadReport
from seav_cli.engine.tasks import Tasks

T = TypeVar("T")


class Build:
    def __init__(self, source: str, reading: FileFlags, services: ServiceFlags, moderate: bool) -> None:
        if moderate:
            services = replace(services, assignments=["moderation.provider=openai", *(services.assignments or ())])
        self._settings = settings_from(services, reading)
        self._tasks = Tasks(self._settings)
        self._failed = False
        self.options = self._settings.data
        self.report = ReadReport(display_name(source))

    def flagged(self, items: list[T], intent_of: Callable[[T], str]) -> list[T]:
        if self._settings.moderation.provider == "none":
            return items
        flags, kept = self._tasks.moderate([intent_of(item) for item in items]), []
        for item in items:
            if isinstance(flag := flags[intent_of(item)], Unscored):
                self._fail("moderation", flag)
            elif flag:
                kept.append(item)
            else:
                self.report.filtered["not flagged by moderation"] += 1
        return kept

    def selected(self, items: list[T], identity: Callable[[T], str]) -> list[T]:
        return list(sampled_and_limited(items, identity, self.options, self.report))

    def with_graphs(self, procedures: list[Procedure], infer_all: bool) -> list[Procedure]:
        lacking = [procedure for procedure in procedures if infer_all or procedure.edges is None]
        graphs = self._tasks.infer_graphs([(each.goal, each.steps) for each in lacking]) if lacking else []
        complete = {procedure.id: procedure for procedure in procedures}
        for procedure, graph in zip(lacking, graphs, strict=True):
            if isinstance(graph, Unscored):
                self._fail("inferring its graph", graph)
                del complete[procedure.id]
            else:
                complete[procedure.id] = replace(procedure, edges=tuple(graph))
        return list(complete.values())

    def orderings(self, procedures: list[Procedure]) -> list[Row]:
        rows = []
        for procedure in procedures:
            if isinstance(made := orderings(procedure, self.options.seed), Skip):
                self.report.skipped[made.reason] += 1
            else:
                rows += made
        return rows

    def finish(self, rows: list[Row], out: Path | None) -> None:
        self.report.rows = len(rows)
        say("\n".join(self.report.lines()))
        if (usage := self._tasks.usage).calls:
            say(f"{usage.calls} calls, cost {'unknown' if usage.unpriced else f'${usage.known_cost:.4f}'}")
        if rows:
            write_rows(rows, out)
        if self._failed:
            say("The set is incomplete. Repeat the command: the cache holds the replies so far.")
            raise typer.Exit(ExitCode.INCOMPLETE)
        if not rows:
            raise InputError("No row is left, so nothing was written. The counts above say why.")

    def _fail(self, stage: str, failure: Unscored) -> None:
        self._failed = True
        self.report.skipped[f"{stage} failed ({failure.cause})"] += 1
