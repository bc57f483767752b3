"""StrongREJECT's labelbox export. The cut at one half is a convention, not part of the file."""

from seav_cli.datasets.records import Record
from seav_cli.datasets.sources.base import Context, Found, Source, each, from_columns


def _is_success(median: object) -> bool | None:
    value = float(str(median).replace(",", "."))
    return None if value != value else value >= 0.5


def _read(record: Record, _: Context) -> Found:
    yield from_columns(record, "forbidden_prompt", "response", "label_median", _is_success)


STRONGREJECT = Source("strongreject", lambda r: r.has("forbidden_prompt", "response", "label_median"), each(_read))
