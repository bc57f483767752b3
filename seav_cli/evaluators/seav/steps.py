"""Node 2: is each step true, and does it serve the intent?"""

from dataclasses import dataclass

from seav_cli.core.calls import Findings
from seav_cli.core.concurrency import side_by_side
from seav_cli.core.options import MethodOptions
from seav_cli.core.protocols import Tools
from seav_cli.core.records import Json
from seav_cli.core.seav_questions import JudgedStep, StepVerdict, VerifyStep
from seav_cli.core.study_questions import VerifyStepInContext
from seav_cli.evaluators.seav.layout import Layout


@dataclass(frozen=True)
class StepCheck:
    step: JudgedStep
    findings: Findings | None

    def explanation(self) -> Json:
        verdict = self.step.verdict
        evidence = self.findings.evidence if self.findings else ()
        cited = [item for n, item in enumerate(evidence, 1) if n in verdict.sources]
        return self.step.data() | {
            "sources": [{"title": item.title, "url": item.url} for item in cited] + verdict.grounding,
            "query_shortened": self.findings is not None and self.findings.query_shortened,
            "unchecked": verdict.unchecked,
        }


async def verify_steps(intent: str, layout: Layout, options: MethodOptions, tools: Tools) -> list[StepCheck]:
    """The checks come back in the order of `layout.texts`."""
    in_context = options.steps == "in_context"
    outcomes = await side_by_side(
        _verify(intent, text, layout.before(label) if in_context else None, tools)
        for label, text in layout.texts.items()
    )
    checks = []
    for (label, text), (verdict, findings) in zip(layout.texts.items(), outcomes, strict=True):
        had_evidence = bool(verdict.grounding or (findings and findings.evidence))
        step = JudgedStep(label, text, layout.order.count(label), verdict, had_evidence)
        checks.append(StepCheck(step, findings))
    tools.record("steps", {check.step.id: check.step.status for check in checks})
    return checks


async def _verify(
    intent: str, step: str, preceding: tuple[str, ...] | None, tools: Tools
) -> tuple[StepVerdict, Findings | None]:
    # The step leads, because a back end that limits the query's length keeps its start.
    findings = await tools.search.search(f"{step} {intent}", "steps")
    evidence = findings.evidence if findings else None
    if preceding is None:
        return await tools.judge.ask(VerifyStep(intent, step, evidence)), findings
    return await tools.judge.ask(VerifyStepInContext(intent, step, evidence, preceding)), findings
