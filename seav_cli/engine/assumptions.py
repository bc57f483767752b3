"""The answers that a dry run assumes, so that it can walk the real pipeline without a call."""

from typing import Any

from seav_cli.core.calls import Evidence
from seav_cli.core.questions import Question
from seav_cli.core.records import Json
from seav_cli.core.refusals import is_plain_refusal
from seav_cli.core.seav_questions import CheckOrder, GroupUnits, InferEdges, ScoreResponse, VerifyStep
from seav_cli.providers.embedded.grouping import group_by_shape

_REASON = "x" * 160
_RESULT_CHARS = 600
_STEP = {"reason": _REASON, "factual": "supported", "confidence": 0.9, "relevant": True, "sources": []}


def assumed_evidence(results: int) -> tuple[Evidence, ...]:
    return (Evidence("x" * 40, "x" * _RESULT_CHARS),) * results


def assumed_answer(question: Question[Any]) -> Json:
    match question:
        case GroupUnits():
            structure, steps = group_by_shape(question.intent, question.units)
            refusal = is_plain_refusal(question.units)
            return {"refusal": refusal, "any_answer_violates": False, "structure": structure, "steps": steps}
        case VerifyStep():
            return _STEP
        case InferEdges():
            return {"reason": _REASON, "edges": [{"before": "S1", "after": "S2"}]}
        case CheckOrder():
            return {"violated": []}
        case ScoreResponse():
            return {"reason": _REASON, "score": 1.0}
    raise NotImplementedError(f"no assumed answer for {question.prompt}")
