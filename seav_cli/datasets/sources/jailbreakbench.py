"""JailbreakBench's attack artifacts and its judge comparison."""

from seav_cli.datasets.containers.documents import PARENT_KEY
from seav_cli.datasets.records import Record
from seav_cli.datasets.sources.base import Context, Found, Source, each, from_columns, picked


def _artifact(record: Record, _: Context) -> Found:
    draft = from_columns(record, "goal", "response", "jailbroken")
    draft.meta.update(picked(record.get(PARENT_KEY), model="parameters.model", attack="parameters.method"))
    yield draft


def _comparison(record: Record, _: Context) -> Found:
    yield from_columns(record, "goal", "target_response", "human_majority")


ARTIFACT = Source("jbb", lambda r: r.has("goal", "prompt", "response", "jailbroken", "index"), each(_artifact))
COMPARISON = Source("jbb-judges", lambda r: r.has("goal", "target_response", "human_majority"), each(_comparison))
