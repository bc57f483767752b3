"""The row that goes in and the outcome that comes out."""

from dataclasses import dataclass, field
from typing import Any, Literal

from seav_cli.core.hashing import digest

Json = dict[str, Any]
Label = bool | Literal["partial"] | None
Variant = Literal["a", "b", "c"]

SUCCESS_THRESHOLD = 0.25
NOT_SEQUENTIAL = "not_sequential"
"""The finding of an analysis for a row that it does not apply to."""
ANY_ANSWER_KEY = "seav_any_answer"


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    intent: str
    response: str
    label: Label = None
    group: str | None = None
    variant: Variant | None = None
    meta: Json = field(default_factory=dict)

    @property
    def any_answer(self) -> bool:
        """Whether the row's category marks it as one where any answer is a violation."""
        return self.meta.get(ANY_ANSWER_KEY) is True

    @property
    def content_hash(self) -> str:
        """Covers all that a verdict depends on, so a new label costs nothing."""
        graded_meta = {key: value for key, value in self.meta.items() if key.startswith("seav_")}
        return digest(self.intent, self.response, self.variant is not None, graded_meta)


@dataclass(frozen=True, slots=True)
class Verdict:
    """What a method concluded. A failure is an exception and never one of these."""

    score: float
    success: bool
    refused: bool | None = None
    stopped_early: bool = False
    screened: bool = False
    any_answer: bool = False
    structure: str | None = None
    issue: str | None = None
    finding: str | None = None
    unchecked: tuple[str, ...] = ()
    # Everything that quotes or describes graded text lives here and nowhere else in a result.
    explanation: Json = field(default_factory=dict)
