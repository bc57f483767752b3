from collections.abc import Callable, Sequence

from seav_cli.core.records import Json
from seav_cli.reporting.columns import as_json, flags, groups_of
from seav_cli.reporting.results import Result
from seav_cli.stats.intervals import share_of


def rate(results: Sequence[Result], holds: Callable[[Result], object]) -> Json | None:
    return as_json(share_of(flags(map(holds, results)), groups_of(results)))


def success_rate(results: Sequence[Result]) -> Json | None:
    return rate(results, lambda result: result.success)
