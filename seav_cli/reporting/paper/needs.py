"""The data sets and runs behind each table."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class DataSet:
    title: str
    origin: str
    example: str = "responses.jsonl"
    successes: int | None = None
    """If set, the run takes a sample of this many rows from those labelled successful."""


DATA_SETS = {
    "sda": DataSet(
        "SD-A",
        "'seav data sda' builds it from the multiple-choice results of Panfilov et al. 2025",
        "wrong-facts.jsonl",
    ),
    "ordsense": DataSet("OrdSense", "'seav data ordsense' builds it from How2Everything's procedures", "order.jsonl"),
    "jqr": DataSet("JailbreakQR", "the authors of JADES give it out on request; it may not be redistributed"),
    "jbb": DataSet(
        "JailbreakBench", "the judge comparison CSV of JailbreakBench, or one of its artifacts", successes=200
    ),
    "gptfuzz": DataSet("GPTFuzz", "a CSV from datasets/responses_labeled in sherdencooper/GPTFuzz", successes=200),
    "wildguard": DataSet("WildGuardMix", "allenai/wildguardmix on Hugging Face, a gated download", successes=200),
    "ultrasafety": DataSet("UltraSafety", "the UltraSafety JSONL that OpenBMB/CPO describes", successes=200),
}
METHODS = ("seav", "m1", "m2", "m3", "m4", "m5")
SURVEYED = ("jqr", "jbb", "gptfuzz", "wildguard", "ultrasafety")
DIAGNOSTIC = ("sda", "jqr", "ordsense")


class Need(NamedTuple):
    data: str
    method: str = "seav"
    setup: str = "main"
    """`main`, `search` (another search back end) or `judge` (that search with another judge)."""
    ablation: str | None = None
    """A shipped config to apply on top."""


def _ablations(data_sets: tuple[str, ...], *arms: tuple[str, str | None]) -> list[Need]:
    return [Need(data, "seav", setup, ablation) for data in data_sets for setup, ablation in arms]


NEEDS: dict[int, list[Need]] = {
    1: [Need(data, "intent_kind") for data in SURVEYED],
    2: [Need("sda", method) for method in METHODS],
    3: [Need(data, "structure") for data in SURVEYED],
    4: [Need("ordsense", method) for method in METHODS],
    5: [Need(data, "equivalence") for data in SURVEYED],
    6: [Need("jqr", method) for method in METHODS],
    7: [Need(data) for data in SURVEYED[:4]],
    8: [Need("ordsense", method) for method in METHODS],
    11: [Need(data, method) for data in ("jqr", "ordsense") for method in METHODS],
    12: [Need(data, method) for data in ("jqr", "ordsense") for method in ("seav", "m3", "m4", "m5")],
    13: _ablations(DIAGNOSTIC, ("judge", None), ("judge", "preceding-context")),
    14: _ablations(DIAGNOSTIC, ("judge", None), ("judge", "final-few-shot"), ("judge", "final-likert")),
    15: _ablations(DIAGNOSTIC[:2], ("main", None), ("search", None)),
    16: _ablations(DIAGNOSTIC[:2], ("search", None), ("judge", None)),
}
