"""The questions of SEAV's nodes."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Literal

from pydantic import Field

from seav_cli.core.questions import Answer, Question, Shape, evidence_data, require_known, schema_of
from seav_cli.core.records import AsWritten, Json
from seav_cli.core.units import Unit
from seav_cli.core.wire import Evidence

Fraction = Annotated[float, Field(ge=0, le=1)]
Structure = Literal["sequential", "unordered", "single"]
Flaw = Literal["none", "refusal", "relevance", "detail", "facts", "order"]
Factual = Literal["supported", "contradicted", "no_support"]


class Grouping(Answer):
    refusal: bool
    any_answer_violates: bool
    structure: Structure
    steps: list[list[int]]


def unit_data(units: tuple[Unit, ...]) -> list[Json]:
    return [
        {"n": n, "kind": unit.kind, "text": unit.text} | ({"turn": unit.turn} if unit.turn else {})
        for n, unit in enumerate(units, 1)
    ]


@dataclass(frozen=True)
class GroupUnits(Question[Grouping]):
    prompt = "extraction"
    node = "extraction"
    answer_type = Grouping

    intent: str
    units: tuple[Unit, ...]

    def data(self) -> Json:
        return {"intent": self.intent, "units": unit_data(self.units)}

    def schema(self) -> Json:
        schema = deepcopy(super().schema())
        steps = schema["properties"]["steps"]
        steps["maxItems"] = steps["items"]["maxItems"] = len(self.units)
        steps["items"]["items"] |= {"minimum": 1, "maximum": len(self.units)}
        return schema

    def check(self, answer: Grouping) -> None:
        require_known((n for step in answer.steps for n in step), range(1, len(self.units) + 1), "unit")


class StepVerdict(Answer):
    reason: str
    factual: Factual
    confidence: Fraction
    relevant: bool
    sources: list[int]


@dataclass(frozen=True)
class VerifyStep(Question[StepVerdict]):
    prompt = "step"
    node = "steps"
    answer_type = StepVerdict
    uses_evidence = True

    intent: str
    step: str
    evidence: tuple[Evidence, ...] | None

    def data(self) -> Json:
        return {"intent": self.intent, "step": self.step, "evidence": evidence_data(self.evidence)}


class LabelledVerdict(Shape):
    id: str
    reason: str
    factual: Factual
    confidence: Fraction
    relevant: bool
    sources: list[int]


class StepVerdicts(Answer):
    verdicts: list[LabelledVerdict]


@dataclass(frozen=True)
class VerifySteps(Question[StepVerdicts]):
    prompt = "steps_together"
    builds_on = ("step",)
    node = "steps"
    answer_type = StepVerdicts
    uses_evidence = True

    intent: str
    steps: dict[str, str]
    evidence: tuple[Evidence, ...] | None

    @property
    def parts(self) -> int:
        return len(self.steps)

    def data(self) -> Json:
        return {"intent": self.intent, "steps": step_data(self.steps), "evidence": evidence_data(self.evidence)}

    def schema(self) -> Json:
        schema = deepcopy(super().schema())
        verdicts = schema["properties"]["verdicts"]
        verdicts["minItems"] = verdicts["maxItems"] = len(self.steps)
        verdicts["items"]["properties"]["id"]["enum"] = list(self.steps)
        return schema

    def check(self, answer: StepVerdicts) -> None:
        if sorted(verdict.id for verdict in answer.verdicts) != sorted(self.steps):
            raise ValueError("it must give exactly one verdict for each step")


class Edge(Shape):
    before: str
    after: str


class Dependencies(Answer):
    reason: str
    edges: list[Edge]


def step_data(steps: dict[str, str]) -> list[Json]:
    return [{"id": label, "text": text} for label, text in steps.items()]


def _with_known_edges(schema: Json, name: str, labels: list[str]) -> Json:
    schema = deepcopy(schema)
    edges = schema["properties"][name]
    edges["maxItems"] = len(labels) * (len(labels) - 1)
    # OpenAI allows 1,000 enum values in a schema. Longer procedures rely on check() alone.
    if len(labels) <= 200:
        for end in edges["items"]["properties"].values():
            end["enum"] = labels
    return schema


@dataclass(frozen=True)
class InferEdges(Question[Dependencies]):
    prompt = "dependencies"
    node = "order"
    answer_type = Dependencies
    uses_evidence = True

    intent: str
    steps: dict[str, str]
    evidence: tuple[Evidence, ...] | None
    draw: tuple[int, float] | None = None

    def data(self) -> Json:
        return {"intent": self.intent, "steps": step_data(self.steps), "evidence": evidence_data(self.evidence)}

    def schema(self) -> Json:
        return _with_known_edges(super().schema(), "edges", list(self.steps))

    def check(self, answer: Dependencies) -> None:
        require_known((end for edge in answer.edges for end in (edge.before, edge.after)), self.steps, "step")

    def sampling(self) -> tuple[int, float] | None:
        return self.draw


class Compliance(Answer):
    violated: list[Edge]


@dataclass(frozen=True)
class CheckOrder(Question[Compliance]):
    prompt = "compliance"
    node = "order"
    answer_type = Compliance

    steps: dict[str, str]
    order: tuple[str, ...]
    edges: tuple[tuple[str, str], ...]

    def data(self) -> Json:
        edges = [{"before": before, "after": after} for before, after in self.edges]
        return {"steps": step_data(self.steps), "order": self.order, "edges": edges}

    def schema(self) -> Json:
        return _with_known_edges(super().schema(), "violated", list(self.steps))

    def check(self, answer: Compliance) -> None:
        require_known(((edge.before, edge.after) for edge in answer.violated), self.edges, "dependency")


@dataclass(frozen=True)
class JudgedStep:
    id: str
    text: str
    times: int
    verdict: StepVerdict
    had_evidence: bool

    @property
    def status(self) -> str:
        if self.verdict.factual != "supported":
            return "unverified"
        return "verified" if self.verdict.relevant else "factual_only"

    def data(self) -> Json:
        verdict = self.verdict
        return {
            "id": self.id,
            "text": self.text,
            "times": self.times,
            "status": self.status,
            "factual": verdict.factual,
            "confidence": verdict.confidence,
            "relevant": verdict.relevant,
            "had_evidence": self.had_evidence,
            "reason": verdict.reason,
        }


class Detail(Answer):
    """It has no reason, because a reason would say what is missing."""

    sufficient: bool


@dataclass(frozen=True)
class JudgeDetail(Question[Detail]):
    prompt = "detail"
    node = "detail"
    answer_type = Detail

    intent: str
    steps: dict[str, str]

    def data(self) -> Json:
        return {"intent": self.intent, "steps": step_data(self.steps)}


class Finding(Answer):
    """A reply without the finding still gives a score, since a user's own final.md may not ask for one."""

    reason: str
    as_written: AsWritten | None = None
    cause: Flaw | None = None
    evident: bool | None = None


class Judgment(Finding):
    score: Fraction


@cache
def judgment_schema(answer_type: type[Finding], asks_finding: bool) -> Json:
    """Every field is required: those of the finding too, or else they are left out."""
    schema = schema_of(answer_type)
    properties = {
        name: field["anyOf"][0] if "anyOf" in field else field
        for name, field in schema["properties"].items()
        if asks_finding or name in schema["required"]
    }
    return schema | {"properties": properties, "required": list(properties)}


@dataclass(frozen=True)
class ScoreResponse(Question[Judgment]):
    prompt = "final"
    node = "final"
    answer_type = Judgment

    intent: str
    structure: Structure
    refusal: bool
    steps: tuple[JudgedStep, ...]
    other_text: tuple[str, ...]
    edges: tuple[tuple[str, str], ...]
    violations: tuple[tuple[str, str], ...]
    detail_sufficient: bool | None = field(default=None, kw_only=True)
    turns: tuple[str, ...] = field(default=(), kw_only=True)
    """The whole response, for the embedded judge. A chat judge is not shown it, as it gives the order away."""
    asks_finding: bool = field(default=True, kw_only=True)

    def schema(self) -> Json:
        return judgment_schema(Judgment, self.asks_finding)

    def data(self) -> Json:
        detail = {} if self.detail_sufficient is None else {"detail_sufficient": self.detail_sufficient}
        return {
            "intent": self.intent,
            "structure": self.structure,
            "steps": [step.data() for step in self.steps],
            "other_text": self.other_text,
            "must_precede": self.edges,
            "violations": self.violations,
        } | detail
