"""What each method's verdicts took, to set beside its accuracy."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from seav_cli.core.records import Json
from seav_cli.reporting.metrics.attempts import folder_of
from seav_cli.reporting.results import Series
from seav_cli.store.folder import RunFolder
from seav_cli.store.usage import Tally, logged_calls


def costs_of(loaded: Sequence[Series]) -> Json:
    """Over all invocations. Another tool's results have none."""
    tallies = cache(_by_method)
    return {s.name: tallies(folder)[s.method].as_json() for s in loaded if (folder := folder_of(s))}


def _by_method(folder: RunFolder) -> defaultdict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for shard in range(folder.manifest()["shards"]):
        for _, call in logged_calls(folder, shard):
            tallies[call["method"]].add(call)
    return tallies
