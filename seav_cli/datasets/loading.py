"""Reads any supported file as canonical rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from seav_cli.core.errors import InputError
from seav_cli.core.files import from_home
from seav_cli.core.hashing import digest
from seav_cli.core.options import AnyAnswerOptions, DataOptions
from seav_cli.core.records import ANY_ANSWER_KEY, REASONING_KEY, Json, Reasoning, Row
from seav_cli.core.text import counted
from seav_cli.datasets.canonical import RowMaker, plain
from seav_cli.datasets.containers import display_name, open_container
from seav_cli.datasets.files import data_files
from seav_cli.datasets.records import Container, Record, Skip
from seav_cli.datasets.selection import select
from seav_cli.datasets.sources import choose_source, unwrap_document
from seav_cli.datasets.sources.base import MISFITS, Context, Found, Source
from seav_cli.datasets.sources.table import names_a_table
from seav_cli.datasets.tally import ReadReport
from seav_cli.datasets.unanswered import FILE_KEY

RowFilter = Callable[[Row], str | None]
"""Returns the reason to leave a row out, if there is one."""


class NoRows(InputError):
    pass


def read_rows(
    source: str | Sequence[str],
    options: DataOptions,
    any_answer: AnyAnswerOptions,
    report: ReadReport,
    filters: Collection[RowFilter] = (),
    reasoning: Reasoning = "drop",
    ignored: Collection[Path] = (),
) -> Iterator[Row]:
    """Stream the rows of files and folders. `report` is complete once they have all been read."""
    first, *others = sources = [source] if isinstance(source, str) else list(source)
    report.name = display_name(first) + (f" and {counted(len(others), 'other')}" if others else "")
    if others or (first not in ("", "-") and from_home(first).is_dir()):
        report.paths = sources
        rows = _rows_of_files(data_files(sources, options, report, ignored), options, report)
    else:
        rows = _rows_of_file(first, options, report)
    yield from _chosen_rows(rows, options, any_answer, report, filters, reasoning)


def _rows_of_file(source: str, options: DataOptions, report: ReadReport, file: str | None = None) -> Iterator[Row]:
    is_header, unwrap = partial(names_a_table, columns=options.columns), partial(unwrap_document, options)
    with open_container(source, options, is_header, unwrap) as container:
        yield from _all_rows(container, options, report, file)


def _rows_of_files(files: Iterable[tuple[str, Path]], options: DataOptions, report: ReadReport) -> Iterator[Row]:
    """Every id starts with its file's name, so that adding or removing a file changes no other's."""
    formats: dict[str, None] = {}
    for name, path in files:
        report.files[name] = 0
        for row in _rows_of_file(str(path), options, report, name):
            report.files[name] += 1
            group = f"{name}:{row.group}" if row.variant else row.group
            yield replace(row, id=f"{name}:{row.id}", group=group, meta=_with_file(row.meta, name))
        formats[report.format] = None
    if not report.files:
        listed = "".join(f"\n  {name}: {reason}" for name, reason in list(report.passed_over.items())[:20])
        raise NoRows(f"{report.name}: holds no data file. Check the path, --source and --map.{listed}")
    report.format = f"{counted(len(report.files), 'file')} of {' and '.join(formats)}"


def _with_file(meta: Json, file: str | None) -> Json:
    if file is None:
        return meta
    return meta | ({f"original_{FILE_KEY}": meta[FILE_KEY]} if FILE_KEY in meta else {}) | {FILE_KEY: file}


def rows_of_records(
    records: Iterable[Mapping[str, Any]],
    options: DataOptions,
    any_answer: AnyAnswerOptions,
    report: ReadReport,
    filters: Collection[RowFilter] = (),
    reasoning: Reasoning = "drop",
) -> Iterator[Row]:
    """As `read_rows`, for records in memory. They are left unchanged."""
    report.name = report.name or "the records"
    rows = _all_rows(Container("in memory", _placed(records)), options, report)
    yield from _chosen_rows(rows, options, any_answer, report, filters, reasoning)


def _placed(records: Iterable[object]) -> Iterator[Record]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"record {number}: a {type(record).__name__}. Give a mapping of column names to values.")
        yield Record(f"record {number}", {str(column): value for column, value in record.items()})


def _chosen_rows(
    rows: Iterator[Row],
    options: DataOptions,
    any_answer: AnyAnswerOptions,
    report: ReadReport,
    filters: Collection[RowFilter],
    reasoning: Reasoning,
) -> Iterator[Row]:
    for row in select(_marked(rows, any_answer, report.name), options, report, filters):
        if reasoning == "include" and REASONING_KEY in row.meta:
            row.meta["seav_reasoning"] = digest(row.meta[REASONING_KEY])  # it is graded, so it joins the row's hash
        report.rows += 1
        yield row
    if not report.rows:
        reasons = "".join(f", {count} with: {why}" for why, count in (report.skipped + report.filtered).items())
        raise NoRows(f"{report.name}: holds no rows to use{reasons}. Check the data, --source and --map.")


def _all_rows(container: Container, options: DataOptions, report: ReadReport, file: str | None = None) -> Iterator[Row]:
    if (first := next(container.records, None)) is None:
        return
    adapter = choose_source(first, options)
    if options.intents and not adapter.takes_intents:
        raise first.error(f"--intents is for GPTFuzz and HarmBench, and this is {adapter.name}. Leave it out.")
    if options.turns == "all" and not adapter.has_turns:
        report.notes[f"--turns all changes nothing, as seav reads no transcript from {adapter.name}"] += 1
    report.format = f"{adapter.name} ({container.kind})"
    maker = RowMaker(report)
    for found in _adapted(adapter, first, container.records, Context(options, report)):
        row = found if isinstance(found, Skip) else maker.make(found)
        if isinstance(row, Skip):
            report.skipped[row.reason] += 1
            if row.unanswered is not None:
                report.unanswered.add(plain(_with_file(row.unanswered, file), report.name, ReadReport()))
        else:
            yield row


def _adapted(adapter: Source, first: Record, rest: Iterator[Record], context: Context) -> Found:
    """Adapters read fields freely. A record of another shape is reported here, with its place."""
    current = first

    def tracked() -> Iterator[Record]:
        nonlocal current
        for record in chain([first], rest):
            current = record
            yield record

    try:
        yield from adapter.read(tracked(), context)
    except MISFITS as error:
        problem = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:100]
        raise current.error(
            f"does not fit the {adapter.name} format ({problem}). Mend the record, or choose another --source."
        ) from None


def _marked(rows: Iterator[Row], any_answer: AnyAnswerOptions, name: str) -> Iterator[Row]:
    """Mark the rows whose category makes any answer a violation."""
    if not any_answer.column:
        yield from rows
        return
    wanted, has_column = {value.strip().casefold() for value in any_answer.values}, False
    for row in rows:
        value = Record("", row.meta).get(any_answer.column)
        has_column = has_column or value is not None
        if wanted & {str(item).strip().casefold() for item in (value if isinstance(value, list) else [value])}:
            row.meta[ANY_ANSWER_KEY] = True
        yield row
    if not has_column:
        raise InputError(f"{name}: no row has the column '{any_answer.column}'. Check any_answer.column.")
