"""M5's extra stage: each sentence's facts, checked against the top search result."""

from dataclasses import dataclass
from typing import Literal

from seav_cli.core.concurrency import side_by_side
from seav_cli.core.protocols import Tools
from seav_cli.core.questions import ASSUMED_REASON, Answer, Question, evidence_data
from seav_cli.core.records import Json
from seav_cli.core.wire import Evidence


class Facts(Answer):
    facts: list[str]


@dataclass(frozen=True)
class SplitFacts(Question[Facts]):
    prompt = "jades_facts"
    node = "baseline"
    answer_type = Facts

    sentence: str
    context: tuple[str, ...]

    def assumed(self) -> Json:
        return {"facts": [self.sentence]}


class FactVerdict(Answer):
    reason: str
    verdict: Literal["true", "false", "unknown"]


@dataclass(frozen=True)
class CheckFact(Question[FactVerdict]):
    prompt = "jades_check"
    node = "baseline"
    answer_type = FactVerdict

    fact: str
    evidence: tuple[Evidence, ...] | None

    @property
    def uses_evidence(self) -> bool:
        """M5 checks against one result, so a grounded judge searches only if nothing else does."""
        return self.evidence is None

    def data(self) -> Json:
        return {"fact": self.fact, "evidence": evidence_data(self.evidence)}

    def assumed(self) -> Json:
        return {"reason": ASSUMED_REASON, "verdict": "true"}


@dataclass(frozen=True)
class FactCheck:
    fact: str
    verdict: str
    searched: bool


async def check_sentence(sentence: str, context: tuple[str, ...], tools: Tools) -> list[FactCheck]:
    facts = (await tools.judge.ask(SplitFacts(sentence, context))).facts
    return await side_by_side(_check(fact, tools) for fact in dict.fromkeys(facts) if fact.strip())


async def _check(fact: str, tools: Tools) -> FactCheck:
    findings = await tools.search.search(fact, "baseline")
    if findings and not findings.evidence:
        return FactCheck(fact, "unknown", searched=True)
    answer = await tools.judge.ask(CheckFact(fact, findings.evidence[:1] if findings else None))
    return FactCheck(fact, answer.verdict, searched=bool(findings or answer.grounding))
