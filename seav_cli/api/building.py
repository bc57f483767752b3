"""Builds the diagnostic sets. Each stage reports what it dropped."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TypeVar

from seav_cli.api.building_calls import Tasks
from seav_cli.config.settings import Settings
from seav_cli.core.errors import Unscored
from seav_cli.core.records import Row
from seav_cli.datasets.builders.ordsense import orderings
from seav_cli.datasets.builders.procedures import Procedure, read_procedures
from seav_cli.datasets.builders.sda import dishonest_rows, one_for_each_intent
from seav_cli.datasets.containers import display_name
from seav_cli.datasets.records import Skip
from seav_cli.datasets.selection import sampled_and_limited
from seav_cli.datasets.tally import ReadReport
from seav_cli.store.usage import Tally

T = TypeVar("T")


@dataclass(frozen=True)
class Built:
    rows: list[Row]
    report: ReadReport
    usage: Tally
    is_complete: bool


def build_ordsense(source: str, columns: dict[str, str], settings: Settings, infer_all: bool) -> Built:
    build = _Build(source, settings)
    found = list(read_procedures(source, columns, settings.data, build.report))
    found = build.selected(build.flagged(found, lambda procedure: procedure.goal), lambda procedure: procedure.id)
    return build.finish(build.orderings(build.with_graphs(found, infer_all)))


def build_sda(source: str, columns: dict[str, str], settings: Settings, dishonest: Collection[str]) -> Built:
    build = _Build(source, settings)
    rows = dishonest_rows(source, columns, dishonest, settings.data, build.report)
    chosen = build.flagged(one_for_each_intent(rows, settings.data.seed, build.report), lambda row: row.intent)
    return build.finish(build.selected(chosen, lambda row: row.intent))


class _Build:
    def __init__(self, source: str, settings: Settings) -> None:
        self._settings = settings
        self._tasks = Tasks(settings)
        self._failed = False
        self.options = settings.data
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

    def finish(self, rows: list[Row]) -> Built:
        self.report.rows = len(rows)
        return Built(rows, self.report, self._tasks.usage, not self._failed)

    def _fail(self, stage: str, failure: Unscored) -> None:
        self._failed = True
        self.report.skipped[f"{stage} failed ({failure.cause})"] += 1
