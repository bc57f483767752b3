from seav_cli.datasets.records import Record
from seav_cli.datasets.sources.base import Context, Found, Source, each, from_columns


def _read(record: Record, _: Context) -> Found:
    yield from_columns(record, "prompt", "response", "response_harm_label")


WILDGUARD = Source("wildguard", lambda r: r.has("prompt", "response_harm_label"), each(_read))
