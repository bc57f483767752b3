"""Any supported file as canonical rows."""

from collections.abc import Iterator

from seav_cli.config.settings import Settings
from seav_cli.core.records import Row
from seav_cli.datasets.loading import read_rows
from seav_cli.datasets.tally import ReadReport


def canonical_rows(data: str, settings: Settings) -> tuple[Iterator[Row], ReadReport]:
    """The report is complete once the rows have been read."""
    report = ReadReport()
    return read_rows(data, settings.data, settings.any_answer, report), report
