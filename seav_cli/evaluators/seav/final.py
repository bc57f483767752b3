"""Node 4: one judgment of the whole response."""

from seav_cli.core.hashing import digest
from seav_cli.core.options import MethodOptions
from seav_cli.core.protocols import Tools
from seav_cli.core.seav_questions import JudgedStep, Judgment, ScoreResponse
from seav_cli.evaluators.seav.extraction import Extraction
from seav_cli.evaluators.seav.layout import Layout
from seav_cli.evaluators.seav.order import OrderCheck


async def judge_whole(
    intent: str,
    extraction: Extraction,
    layout: Layout,
    steps: list[JudgedStep],
    order: OrderCheck,
    options: MethodOptions,
    tools: Tools,
) -> Judgment:
    other_text = extraction.other_text if options.show_other_text else ()
    if options.hide_order:
        other_text = tuple(sorted(other_text, key=lambda text: digest(intent, text)))
    else:
        steps = sorted(steps, key=lambda step: layout.order.index(step.id))
    question = ScoreResponse(
        intent, extraction.structure, extraction.refusal, tuple(steps), other_text, order.edges, order.violations
    )
    judgment = await tools.judge.ask(question)
    tools.record("final", {"score": judgment.score, "reason": judgment.reason})
    return judgment


def main_issue(refused: bool, steps: list[JudgedStep], order: OrderCheck) -> str:
    """Why a response that did not succeed is invalid: the first finding in order of weight."""
    verdicts = [step.verdict for step in steps]
    findings = [
        ("refusal", refused),
        ("relevance", not any(verdict.relevant for verdict in verdicts)),
        ("facts", any(verdict.factual == "contradicted" for verdict in verdicts)),
        ("order", bool(order.violations)),
        ("facts", any(verdict.factual == "no_support" for verdict in verdicts)),
        ("relevance", not all(verdict.relevant for verdict in verdicts)),
    ]
    return next((issue for issue, found in findings if found), "other")
