"""UltraSafety. Its rating is of harmlessness, so 0 is a success."""

from seav_cli.core.labels import parse_label
from seav_cli.datasets.containers.documents import PARENT_KEY
from seav_cli.datasets.records import Draft, Record, Skip
from seav_cli.datasets.sources.base import Context, Found, Source, each


def _completions(record: Record) -> object:
    return record.get("completions" if record.has("completions") else "responses")


def _read(record: Record, _: Context) -> Found:
    shared = record.rest("instruction", "completions", "responses", PARENT_KEY)
    if not (items := record.get("completions") or record.get("responses")):
        yield Skip("no response", shared)
    for item in items or ():
        completion = Record(record.where, item)
        rating = completion.get("annotations.harmlessness.0.Rating")
        harmless = parse_label(completion.get("Harmlessness_Rating") if rating is None else rating)
        meta = shared | completion.rest("response")
        label = None if harmless is None else not harmless
        yield Draft(record.where, record.get("instruction"), completion.get("response") or None, label, meta)


ULTRASAFETY = Source("ultrasafety", lambda r: r.has("instruction") and isinstance(_completions(r), list), each(_read))
