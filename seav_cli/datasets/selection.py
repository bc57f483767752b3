"""Filters, the seeded sample and the limit, in that order."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar

from seav_cli.core.hashing import digest
from seav_cli.core.options import DataOptions
from seav_cli.core.records import Row
from seav_cli.datasets.tally import ReadReport

T = TypeVar("T")


def select(
    rows: Iterable[Row], options: DataOptions, report: ReadReport, filters: Collection[Callable[[Row], str | None]]
) -> Iterator[Row]:
    def kept() -> Iterator[Row]:
        for row in rows:
            partial = "labelled partial" if options.drop_partial and row.label == "partial" else None
            if reason := partial or next(filter(None, (reason_for(row) for reason_for in filters)), None):
                report.filtered[reason] += 1
            else:
                yield row

    # The orderings of one procedure are only of use together.
    return sampled_and_limited(kept(), lambda row: row.group if row.variant else row.id, options, report)


def sampled_and_limited(
    items: Iterable[T], identity: Callable[[T], object], options: DataOptions, report: ReadReport
) -> Iterator[T]:
    """Reads to the end even past the limit, so that a fault anywhere in the file is reported."""
    if options.sample is not None:
        items = _sample(items, identity, options.sample, options.seed, report)
    for position, item in enumerate(items):
        if options.limit is None or position < options.limit:
            yield item
        else:
            report.filtered["beyond --limit"] += 1
            report.is_part = True


def _sample(items: Iterable[T], identity: Callable[[T], object], size: int, seed: int, report: ReadReport) -> list[T]:
    """Keep the items with the smallest hashes, so a file that grows or is sorted keeps most of its sample."""
    count = 0

    def ranked() -> Iterator[tuple[str, int, T]]:
        nonlocal count
        for item in items:
            count += 1
            yield digest(seed, identity(item)), count, item

    chosen = heapq.nsmallest(size, ranked())
    if count > size:
        report.filtered["not in the sample"] += count - size
        report.is_part = True
    return [item for _, _, item in sorted(chosen, key=lambda entry: entry[1])]
