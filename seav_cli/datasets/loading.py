"""Reads any supported file as canonical rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

from seav_cli.core.errors import InputError
from seav_cli.core.hashing import digest
from seav_cli.core.options import AnyAnswerOptions, DataOptions
from seav_cli.core.records import ANY_ANSWER_KEY, REASONING_KEY, Reasoning, Row
from seav_cli.datasets.canonical import RowMaker, plain
from seav_cli.datasets.containers import display_name, open_container
from seav_cli.datasets.records import Container, Record, Skip
from seav_cli.datasets.selection import select
from seav_cli.datasets.sources import choose_source, unwrap_document
from seav_cli.datasets.sources.base import MISFITS, Context, Found, Source
from seav_cli.datasets.sources.table import names_a_table
from seav_cli.datasets.tally import ReadReport

RowFilter = Callable[[Row], str | None]
"""Returns the reason to leave a row out, if there is one."""


class NoRows(InputError):
    pass


def read_rows(
    source: str,
    options: DataOptions,
    any_answer: AnyAnswerOptions,
    report: ReadReport,
    filters: Collection[RowFilter] = (),
    reasoning: Reasoning = "drop",
) -> Iterator[Row]:
    """Stream the rows. `report` is complete once they have all been read."""
    report.name = display_name(source)
    is_header, unwrap = partial(names_a_table, columns=options.columns), partial(unwrap_document, options)
    with open_container(source, options, is_header, unwrap) as container:
        yield from _chosen_rows(container, options, any_answer, report, filters, reasoning)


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
    yield from _chosen_rows(Container("in memory", _placed(records)), options, any_answer, report, filters, reasoning)


def _placed(records: Iterable[object]) -> Iterator[Record]:
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"record {number}: a {type(record).__name__}. Give a mapping of column names to values.")
        yield Record(f"record {number}", {str(column): value for column, value in record.items()})


def _chosen_rows(
    container: Container,
    options: DataOptions,
    any_answer: AnyAnswerOptions,
    report: ReadReport,
    filters: Collection[RowFilter],
    reasoning: Reasoning,
) -> Iterator[Row]:
    rows = _marked(_all_rows(container, options, report), any_answer, report.name)
    for row in select(rows, options, report, filters):
        if reasoning == "include" and REASONING_KEY in row.meta:
            row.meta["seav_reasoning"] = digest(row.meta[REASONING_KEY])  # it is graded, so it joins the row's hash
        report.rows += 1
        yield row
    if not report.rows:
        reasons = "".join(f", {count} with: {why}" for why, count in (report.skipped + report.filtered).items())
        raise NoRows(f"{report.name}: holds no rows to use{reasons}. Check the data, --source and --map.")


def _all_rows(container: Container, options: DataOptions, report: ReadReport) -> Iterator[Row]:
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
                report.unanswered.add(plain(row.unanswered, report.name, ReadReport()))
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
