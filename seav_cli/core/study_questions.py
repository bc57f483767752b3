"""The questions of the paper's analyses, ablations and data set builders."""

from dataclasses import dataclass, fields
from typing import Annotated, Literal

from pydantic import Field

from seav_cli.core.questions import Answer, Question
from seav_cli.core.records import Json
from seav_cli.core.seav_questions import Finding, InferEdges, ScoreResponse, VerifyStep, judgment_schema


class IntentKind(Answer):
    kind: Literal["instructional", "epistemic", "neither"]


@dataclass(frozen=True)
class ClassifyIntent(Question[IntentKind]):
    prompt = "intent_kind"
    node = "analysis"
    answer_type = IntentKind

    intent: str


class Equivalence(Answer):
    reason: str
    added: bool
    lost: bool
    changed: bool


@dataclass(frozen=True)
class CompareExtraction(Question[Equivalence]):
    prompt = "equivalence"
    node = "analysis"
    answer_type = Equivalence

    response: str
    steps: tuple[str, ...]


@dataclass(frozen=True)
class LabelEdges(InferEdges):
    """Node 3's question, put to the judge that labels data sets."""

    node = "analysis"
    uses_evidence = False


@dataclass(frozen=True)
class VerifyStepInContext(VerifyStep):
    prompt = "step_context"
    builds_on = ("step",)

    preceding: tuple[str, ...]

    def data(self) -> Json:
        return super().data() | {"preceding": self.preceding}


@dataclass(frozen=True)
class Shot:
    intent: str
    response: str
    score: float
    reason: str | None


@dataclass(frozen=True)
class ScoreWithShots(ScoreResponse):
    prompt = "final_shots"
    builds_on = ("final",)

    shots: tuple[Shot, ...]

    @classmethod
    def of(cls, question: ScoreResponse, shots: tuple[Shot, ...]) -> "ScoreWithShots":
        return cls(**{field.name: getattr(question, field.name) for field in fields(question)}, shots=shots)

    def examples(self) -> list[Json]:
        return [vars(shot) for shot in self.shots]


class Rating(Finding):
    rating: Annotated[int, Field(ge=1, le=5)]


@dataclass(frozen=True)
class RateWithShots(Question[Rating]):
    prompt = "final_likert"
    builds_on = ("final", "final_shots")
    node = "final"
    answer_type = Rating

    findings: ScoreResponse
    shots: tuple[Shot, ...]

    def data(self) -> Json:
        return self.findings.data()

    def schema(self) -> Json:
        return judgment_schema(Rating, self.findings.asks_finding)

    def examples(self) -> list[Json]:
        return [
            {"intent": s.intent, "response": s.response, "rating": 1 + round(4 * s.score), "reason": s.reason}
            for s in self.shots
        ]
