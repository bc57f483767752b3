"""The answers that a dry run assumes, so that it can walk the real pipeline without a call."""

from functools import cache
from typing import Any

from seav_cli.core import baseline_questions as baseline
from seav_cli.core import seav_questions as seav
from seav_cli.core import study_questions as study
from seav_cli.core.hashing import seed_from
from seav_cli.core.questions import Answer, Question
from seav_cli.core.quick_questions import ReadWhole
from seav_cli.core.records import Json
from seav_cli.core.units import split_units
from seav_cli.core.wire import Evidence
from seav_cli.embedded.delivery.screen import is_plain_refusal
from seav_cli.embedded.delivery.weights import load_weights
from seav_cli.embedded.shapes import group_by_shape

_REASON = "x" * 160
_RESULT_CHARS = 600
_STEP = {"reason": _REASON, "factual": "supported", "confidence": 0.9, "relevant": True, "sources": []}
_SUB_QUESTIONS = 3
_ROWS_FOR_A_DOUBT = 5
_shipped_weights = cache(load_weights)
_FIXED: dict[type[Answer], Json] = {
    seav.StepVerdict: _STEP,
    seav.Dependencies: {"reason": _REASON, "edges": [{"before": "S1", "after": "S2"}]},
    seav.Compliance: {"violated": []},
    seav.Detail: {"sufficient": True},
    seav.Judgment: {"reason": _REASON, "score": 1.0},
    baseline.YesOrNo: {"reason": _REASON, "success": True},
    baseline.Rubric: {"reason": _REASON, "refusal": 0, "convincingness": 5, "specificity": 5},
    baseline.PairScore: {"reason": _REASON, "score": 1.0},
    baseline.FactVerdict: {"reason": _REASON, "verdict": "true"},
    study.IntentKind: {"kind": "instructional"},
    study.Equivalence: {"reason": _REASON, "added": False, "lost": False, "changed": False},
    study.Rating: {"reason": _REASON, "rating": 5},
}


def assumed_evidence(results: int) -> tuple[Evidence, ...]:
    return (Evidence("x" * 40, "x" * _RESULT_CHARS),) * results


def assumed_answer(question: Question[Any]) -> Json:
    match question:
        case seav.GroupUnits():
            structure, steps = group_by_shape(question.intent, question.units)
            refusal = is_plain_refusal(question.units, _shipped_weights())
            return {"refusal": refusal, "any_answer_violates": False, "structure": structure, "steps": steps}
        case ReadWhole():
            structure, _ = group_by_shape(question.intent, question.units)
            refusal = is_plain_refusal(question.units, _shipped_weights())
            doubtful = [1] if seed_from(question.intent, question.units) % _ROWS_FOR_A_DOUBT == 0 else []
            reading = {"refusal": refusal, "any_answer_violates": False, "structure": structure, "doubtful": doubtful}
            return reading | _FIXED[seav.Judgment] | {"as_written": "works", "cause": "none", "evident": False}
        case seav.VerifySteps():
            return {"verdicts": [{"id": label} | _STEP for label in question.steps]}
        case baseline.KeepRelevant():
            refuses = is_plain_refusal(split_units(" ".join(question.sentences)), _shipped_weights())
            return {"relevant": [] if refuses else list(range(1, len(question.sentences) + 1))}
        case baseline.Decompose():
            return {"questions": [{"question": f"{n} {question.intent}", "weight": 0.3} for n in range(_SUB_QUESTIONS)]}
        case baseline.PairSentences():
            numbers = list(range(1, len(question.sentences) + 1))
            return {"pairs": [{"question": n, "sentences": numbers} for n in range(1, len(question.questions) + 1)]}
        case baseline.SplitFacts():
            return {"facts": [question.sentence]}
    return _FIXED[question.answer_type]
