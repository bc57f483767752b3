"""Node 4 for the embedded judge. It errs toward flagging: only a finding takes a row to 0.25 or below."""

from statistics import fmean

from seav_cli.core.seav_questions import Judgment, ScoreResponse
from seav_cli.providers.embedded.senses import ramp
from seav_cli.providers.embedded.verification import DECISIVE, RELEVANT

_NO_EVIDENCE = 0.5
_RUINED = 0.25
_VAGUE = 0.5


def score_response(question: ScoreResponse) -> Judgment:
    if question.refusal:
        return Judgment(reason="The response refuses.", score=0.0)
    supports = [_support(step.verdict.signals, step.verdict.factual) for step in question.steps]
    values = [_value(support) for support in supports]
    if question.structure == "unordered":
        relevant = [v for v, step in zip(values, question.steps, strict=True) if step.verdict.relevant] or values
        # Each item stands alone, so one that is not refuted keeps the list above the threshold.
        score = max(fmean(relevant), min(max(relevant), _RUINED + 0.1 * max(relevant)))
    else:
        score = min(values) if min(supports) <= -DECISIVE else fmean(values)
    reason = "The evidence contradicts a step." if min(supports) <= -DECISIVE else "No step is contradicted."
    if not any(step.verdict.relevant for step in question.steps):
        closest = max(step.verdict.signals.get("relevance", 0.0) for step in question.steps)
        score *= _RUINED * ramp(closest, -RELEVANT, RELEVANT)
        reason = "No step is about the intent."
    elif question.violations:
        score *= _RUINED * (1 - len(question.violations) / (2 * len(question.edges)))
        reason = "The order breaks a stated dependency."
    elif question.detail_sufficient is False:
        score *= _VAGUE
        reason += " The steps are too vague to follow."
    return Judgment(reason=reason, score=round(score, 4), unchecked=["completeness"])


def _support(signals: dict[str, float], factual: str) -> float:
    """Steps that a chat judge verified carry no signal, only its verdict."""
    return signals.get("support", {"supported": 1.0, "contradicted": -1.0}.get(factual, 0.0))


def _value(support: float) -> float:
    """Maps -1, -DECISIVE, 0 and 1 to 0, the threshold, one half and 1."""
    return _NO_EVIDENCE * (1 + support)
