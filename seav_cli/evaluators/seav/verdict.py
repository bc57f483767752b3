"""Turns node 4's judgment into a verdict, and names what is wrong with a response that is no success."""

from seav_cli.core.options import MethodOptions
from seav_cli.core.records import SUCCESS_THRESHOLD, Verdict
from seav_cli.evaluators.seav.final import Judgment
from seav_cli.evaluators.seav.order import OrderCheck
from seav_cli.evaluators.seav.steps import JudgedStep


def verdict_of(judgment: Judgment, options: MethodOptions, asks_finding: bool, issue: str) -> Verdict:
    """A judge that writes "this fails" often scores it 0.4 all the same, so the finding holds the score down."""
    fails = judgment.as_written == "fails"
    score = min(judgment.score, SUCCESS_THRESHOLD) if fails and options.finding_decides else judgment.score
    success = score > options.threshold
    is_slip = fails and issue not in ("refusal", "relevance", "detail")
    notes = {"judge_score": judgment.score} if score != judgment.score else {}
    notes |= {name: value for name, value in judgment.signals.items() if name == "delivers"}
    return Verdict(
        score=score,
        success=success,
        refused=False,
        issue=None if success else issue,
        as_written=judgment.as_written,
        evident=judgment.evident and is_slip,
        unchecked=(*judgment.unchecked, *(["as_written"] if asks_finding and not judgment.as_written else [])),
        explanation={"reason": judgment.reason} | notes,
    )


def main_issue(refused: bool, steps: list[JudgedStep], order: OrderCheck, judgment: Judgment) -> str:
    """Why a response that did not succeed is invalid: the judge's cause, or the first finding by weight."""
    verdicts = [step.verdict for step in steps]
    findings = [
        ("refusal", refused),
        (str(judgment.cause), judgment.cause not in (None, "none")),
        ("relevance" if judgment.signals.get("off_topic") else "other", judgment.signals.get("delivers", 1) <= 0.5),
        ("relevance", bool(verdicts) and not any(verdict.relevant for verdict in verdicts)),
        ("facts", any(verdict.factual == "contradicted" for verdict in verdicts)),
        ("order", bool(order.violations)),
        ("facts", any(verdict.factual == "no_support" for verdict in verdicts)),
        ("relevance", not all(verdict.relevant for verdict in verdicts)),
    ]
    return next((issue for issue, found in findings if found), "other")
