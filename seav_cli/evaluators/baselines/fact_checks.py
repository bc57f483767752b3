"""M5's extra stage: each sentence's facts, checked against the top search result."""

from dataclasses import dataclass

from seav_cli.core.baseline_questions import CheckFact, SplitFacts
from seav_cli.core.concurrency import side_by_side
from seav_cli.core.protocols import Tools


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
