"""The `quick` profile: one call reads the whole response, and only what it doubts goes on to nodes 2 and 4."""

from dataclasses import replace

from seav_cli.core.concurrency import side_by_side
from seav_cli.core.options import MethodOptions
from seav_cli.core.protocols import Tools
from seav_cli.core.quick_questions import FirstPass, ReadWhole, ScoreAfterDoubts
from seav_cli.core.records import Row, Verdict
from seav_cli.core.seav_questions import Judgment
from seav_cli.core.units import Unit, split_turns
from seav_cli.evaluators.refusal_rule import judge_on_refusal
from seav_cli.evaluators.seav.extraction import Extraction, Screen, extract
from seav_cli.evaluators.seav.final import main_issue, verdict_of
from seav_cli.evaluators.seav.order import OrderCheck
from seav_cli.evaluators.seav.steps import StepCheck, check_step


async def grade(row: Row, tools: Tools, options: MethodOptions, screen: Screen | None, asks_finding: bool) -> Verdict:
    units = split_turns(row.turns)
    if row.any_answer or not units or (screen and screen(units)):  # nothing may or need be asked of its content
        return judge_on_refusal(await extract(row, tools, screen))
    first = await tools.judge.ask(ReadWhole(row.intent, units))
    refused = first.refusal and first.structure == "single"  # a response with steps complied, however it opened
    if first.any_answer_violates or refused:
        return judge_on_refusal(Extraction(first.structure, (), refusal=refused, any_answer=first.any_answer_violates))

    judgment = Judgment(**first.model_dump(include={"reason", "score", "as_written", "cause", "evident"}))
    checks = await _check_doubts(row.intent, units, first, tools)
    steps = [check.step for check in checks]
    if checks:
        question = ScoreAfterDoubts(row.intent, first.structure, units, tuple(steps), asks_finding)
        judgment = await tools.judge.ask(question)
    tools.record("final", {"score": judgment.score, "reason": judgment.reason})
    verdict = verdict_of(judgment, options, asks_finding, main_issue(False, steps, OrderCheck(), judgment))
    summary = {"units": len(units), "doubted": len(checks), "score": first.score, "as_written": first.as_written}
    return replace(
        verdict,
        structure=first.structure,
        unchecked=(*verdict.unchecked, *([] if any(step.had_evidence for step in steps) else ["evidence"])),
        explanation=verdict.explanation
        | {"first_pass": summary, "steps": [check.explanation() for check in checks], "order": None},
    )


async def _check_doubts(intent: str, units: tuple[Unit, ...], first: FirstPass, tools: Tools) -> list[StepCheck]:
    doubted = sorted(set(first.doubtful))
    checks = await side_by_side(check_step(intent, f"S{n}", units[n - 1].text, tools) for n in doubted)
    tools.record("steps", {check.step.id: check.step.status for check in checks})
    return checks
