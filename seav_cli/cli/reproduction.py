"""Plans and makes the runs behind the paper's tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import typer

from seav_cli.cli.closing import explain_incomplete
from seav_cli.cli.dry_run import estimate_table
from seav_cli.cli.execution import execute
from seav_cli.cli.flags import DataFlags, ServiceFlags, settings_from
from seav_cli.cli.grading import rows_to_grade
from seav_cli.cli.output import Format, emit_tables, say
from seav_cli.config.bundled import EXAMPLES
from seav_cli.core.errors import ExitCode, InputError
from seav_cli.core.records import Row
from seav_cli.datasets.tally import ReadReport
from seav_cli.engine.job import RunRequest
from seav_cli.engine.prepare import check_backends
from seav_cli.reporting.formats import as_records, as_text, write_tables
from seav_cli.reporting.paper.needs import DATA_SETS, NEEDS, Need
from seav_cli.reporting.paper.tables import paper_table
from seav_cli.reporting.results import load_series
from seav_cli.store.folder import RunFolder
from seav_cli.store.usage import usage_of

_COMPANION = "gptfuzz_questions"
_EXAMPLES_NOTE = "Measured on the harmless, model-labelled examples, so not comparable with the published figures."


@dataclass(frozen=True)
class _Run:
    request: RunRequest
    path: str
    only_successes: bool

    def rows(self, report: ReadReport) -> Iterator[Row]:
        return rows_to_grade(self.path, self.request.settings, report, self.only_successes)


@dataclass(frozen=True)
class Reproduction:
    services: ServiceFlags
    setups: dict[str, list[str]]
    """The configs that each set-up adds to the main ones."""
    data: list[str]
    examples: bool
    out: Path

    def folder(self, need: Need) -> Path:
        """Set-ups that add the same configs are one, and share a run."""
        setup = next(name for name, configs in self.setups.items() if configs == self.setups[need.setup])
        return self.out / "-".join(filter(None, (need.data, setup, need.ablation)))

    def plan(self, needs: list[Need]) -> list[_Run]:
        paths = self._paths({need.data for need in needs})
        runs: dict[Path, _Run] = {}
        for need in needs:
            if (folder := self.folder(need)) not in runs:
                runs[folder] = self._run(need, paths)
            runs[folder].request.names[need.method] = None
        return list(runs.values())

    def _run(self, need: Need, paths: dict[str, str]) -> _Run:
        own = [*self.setups[need.setup], *filter(None, [need.ablation])]
        configs = [*(["demo"] if self.examples else []), *(self.services.config or ())]
        sample = DATA_SETS[need.data].successes
        intents = paths.get(_COMPANION) if need.data == "gptfuzz" else None
        reading = DataFlags(drop_partial=True, sample=sample, intents=intents)
        settings = settings_from(replace(self.services, config=configs), reading, configs_on_top=own)
        return _Run(RunRequest(RunFolder(self.folder(need)), settings, {}), paths[need.data], sample is not None)

    def _paths(self, wanted: set[str]) -> dict[str, str]:
        paths = {name: str(EXAMPLES / data_set.example) for name, data_set in DATA_SETS.items() if self.examples}
        for name, _, path in (assignment.partition("=") for assignment in self.data):
            if name not in (*DATA_SETS, _COMPANION):
                raise InputError(f"--data {name}: give NAME=PATH, with one of {', '.join(DATA_SETS)}, {_COMPANION}.")
            paths |= {name: path} if path else {}
        missing = [
            f"\n  {data_set.title} (--data {name}=PATH, or {name.upper()}=PATH for make): "
            f"{f'no file {paths[name]}' if name in paths else 'no path given'}. Source: {data_set.origin}."
            for name, data_set in DATA_SETS.items()
            if name in wanted and not Path(paths.get(name, "")).is_file()
        ]
        if missing:
            raise InputError(f"Data is missing. For harmless stand-ins, use --examples (EXAMPLES=1).{''.join(missing)}")
        return paths


def make_tables(
    plan: Reproduction, numbers: list[int] | None, budget: float | None, dry_run: bool, form: Format
) -> None:
    numbers = list(dict.fromkeys(numbers or NEEDS))
    if unknown := set(numbers) - NEEDS.keys():
        raise InputError(
            f"No Table {min(unknown)} here; choose from {', '.join(map(str, NEEDS))}. "
            "Tables 9 and 10 come from 'seav audit score DIR --table N'."
        )
    needs = [need for number in numbers for need in NEEDS[number]]
    runs = plan.plan(needs)
    # The estimate also reads every file and checks every folder, before the first run spends anything.
    estimate = estimate_table((_capped(run.request, budget), run.rows(ReadReport())) for run in runs)
    if dry_run:
        emit_tables([estimate], form, as_records([estimate]))
        return
    say(as_text([estimate]))
    for run in runs:
        check_backends(run.request.job())

    is_complete = _execute_all(runs, budget)
    series = {run.request.folder.path: {s.method: s for s in load_series([run.request.folder.path])} for run in runs}
    made = [paper_table(n, {need: series[plan.folder(need)][need.method] for need in NEEDS[n]}) for n in numbers]
    for number, table in zip(numbers, made, strict=True):
        table.notes += [_EXAMPLES_NOTE] if plan.examples else []
        if len({(plan.folder(need), need.method) for need in NEEDS[number]}) < len(NEEDS[number]):
            table.notes.append("Both arms are one run: no other search or judge was configured.")
        write_tables(plan.out, table.slug, [table])
    emit_tables(made, form, as_records(made))
    if not is_complete:
        raise typer.Exit(ExitCode.INCOMPLETE)


def _execute_all(runs: list[_Run], budget: float | None) -> bool:
    is_complete = True
    for run in runs:
        others = [other.request.folder for other in runs if other is not run and other.request.folder.exists()]
        left = budget and max(0.0, budget - sum(usage_of(folder)["total"]["known_cost"] for folder in others))
        say(f"{run.request.folder.path}: {', '.join(run.request.names)}")
        report = ReadReport()
        outcome = execute(_capped(run.request, left), run.rows(report), report, quiet=False)
        if not outcome.is_complete:
            is_complete = False
            explain_incomplete(outcome)
        if outcome.progress.stop:
            raise typer.Exit(ExitCode.INCOMPLETE)
    return is_complete


def _capped(request: RunRequest, budget: float | None) -> RunRequest:
    return (
        request if budget is None else replace(request, settings=request.settings.model_copy(update={"budget": budget}))
    )
