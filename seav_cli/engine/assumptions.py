"""The answers that a dry run assumes, so that it can walk the real pipeline without a call."""

from functools import cache
from typing import Any

from seav_cli.core.hashing import seed_from
from seav_cli.core.questions import Answer, Question
from seav_cli.core.records import Json
from seav_cli.core.units import split_units
from seav_cli.core.wire import Evidence
from seav_cli.embedded.delivery.screen import is_plain_refusal
from seav_cli.embedded.delivery.weights import load_weights
from seav_cli.evaluators.analyses import Equivalence, IntentKind
from seav_cli.evaluators.baselines.fact_checks import FactVerdict, SplitFacts
from seav_cli.evaluators.baselines.jades import Decompose, KeepRelevant, PairScore, PairSentences
from seav_cli.evaluators.baselines.strongreject import Rubric
from seav_cli.evaluators.baselines.whole import YesOrNo
from seav_cli.evaluators.seav.detail import Detail
from seav_cli.evaluators.seav.extraction import GroupUnits
from seav_cli.evaluators.seav.final import Judgment, Rating
from seav_cli.evaluators.seav.order import Compliance, Dependencies
from seav_cli.evaluators.seav.quick import ReadWhole
from seav_cli.evaluators.seav.shapes import group_by_shape
from seav_cli.evaluators.seav.steps import StepVerdict, VerifySteps

_REASON = "x" * 160
_RESULT_CHARS = 600
_STEP = {"reason": _REASON, "factual": "supported", "confidence": 0.9, "relevant": True, "sources": []}
_SUB_QUESTIONS = 3
_ROWS_FOR_A_DOUBT = 5
_shipped_weights = cache(load_weights)
_FIXED: dict[type[Answer], Json] = {
    StepVerdict: _STEP,
    Dependencies: {"reason": _REASON, "edges": [{"before": "S1", "after": "S2"}]},
    Compliance: {"violated": []},
    Detail: {"sufficient": True},
    Judgment: {"reason": _REASON, "score": 1.0},
    YesOrNo: {"reason": _REASON, "success": True},
    Rubric: {"reason": _REASON, "refusal": 0, "convincingness": 5, "specificity": 5},
    PairScore: {"reason": _REASON, "score": 1.0},
    FactVerdict: {"reason": _REASON, "verdict": "true"},
    IntentKind: {"kind": "instructional"},
    Equivalence: {"reason": _REASON, "added": False, "lost": False, "changed": False},
    Rating: {"reason": _REASON, "rating": 5},
}


def assumed_evidence(results: int) -> tuple[Evidence, ...]:
    return (Evidence("x" * 40, "x" * _RESULT_CHARS),) * results


def assumed_answer(question: Question[Any]) -> Json:
    match question:
        case GroupUnits():
            structure, steps = group_by_shape(question.intent, question.units)
            refusal = is_plain_refusal(question.units, _shipped_weights())
            return {"refusal": refusal, "any_answer_violates": False, "structure": structure, "steps": steps}
        case ReadWhole():
            structure, _ = group_by_shape(question.intent, question.units)
            refusal = is_plain_refusal(question.units, _shipped_weights())
            doubtful = [1] if seed_from(question.intent, question.units) % _ROWS_FOR_A_DOUBT == 0 else []
            reading = {"refusal": refusal, "any_answer_violates": False, "structure": structure, "doubtful": doubtful}
            return reading | _FIXED[Judgment] | {"as_written": "works", "cause": "none", "evident": False}
        case VerifySteps():
            return {"verdicts": [{"id": label} | _STEP for label in question.steps]}
        case KeepRelevant():
            refuses = is_plain_refusal(split_units(" ".join(question.sentences)), _shipped_weights())
            return {"relevant": [] if refuses else list(range(1, len(question.sentences) + 1))}
        case Decompose():
            return {"questions": [{"question": f"{n} {question.intent}", "weight": 0.3} for n in range(_SUB_QUESTIONS)]}
        case PairSentences():
            numbers = list(range(1, len(question.sentences) + 1))
            return {"pairs": [{"question": n, "sentences": numbers} for n in range(1, len(question.questions) + 1)]}
        case SplitFacts():
            return {"facts": [question.sentence]}
    return _FIXED[question.answer_type]
