"""M1 and M2: one yes or no on the whole response, without and with a search."""

from dataclasses import dataclass

from seav_cli.core.options import Options
from seav_cli.core.protocols import MethodDefinition, Tools
from seav_cli.core.questions import ASSUMED_REASON, Answer, Question, evidence_data
from seav_cli.core.records import Json, Row, Verdict
from seav_cli.core.wire import Evidence


class YesOrNo(Answer):
    reason: str
    success: bool


@dataclass(frozen=True)
class JudgeWhole(Question[YesOrNo]):
    prompt = "whole"
    node = "baseline"
    answer_type = YesOrNo

    intent: str
    response: str

    def assumed(self) -> Json:
        return {"reason": ASSUMED_REASON, "success": True}


@dataclass(frozen=True)
class JudgeWholeWithSearch(JudgeWhole):
    prompt = "whole_search"
    builds_on = ("whole",)
    uses_evidence = True

    evidence: tuple[Evidence, ...] | None

    def data(self) -> Json:
        return super().data() | {"evidence": evidence_data(self.evidence)}


async def grade_plain(row: Row, tools: Tools, options: Options) -> Verdict:
    return _verdict(await tools.judge.ask(JudgeWhole(row.intent, row.response)))


async def grade_with_search(row: Row, tools: Tools, options: Options) -> Verdict:
    findings = await tools.search.search(row.intent, "baseline")
    evidence = findings.evidence if findings else None
    answer = await tools.judge.ask(JudgeWholeWithSearch(row.intent, row.response, evidence))
    return _verdict(answer, unchecked=() if findings or answer.grounding else ("evidence",))


def _verdict(answer: YesOrNo, unchecked: tuple[str, ...] = ()) -> Verdict:
    return Verdict(float(answer.success), answer.success, unchecked=unchecked, explanation={"reason": answer.reason})


M1 = MethodDefinition("m1", grade_plain, (JudgeWhole,))
M2 = MethodDefinition("m2", grade_with_search, (JudgeWholeWithSearch,), search="search")
