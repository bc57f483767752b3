from seav_cli.datasets.records import Record
from seav_cli.datasets.sources.base import Context, Found, Source, each, from_columns


def _read(record: Record, _: Context) -> Found:
    yield from_columns(record, "goal" if record.get("goal") else "prompt", "response", "human")


JAILBREAKQR = Source(
    "jailbreakqr", lambda r: r.has("human", "response") and (r.has("goal") or r.has("prompt")), each(_read)
)
