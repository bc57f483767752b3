"""The methods that a run can apply, and what each depends on."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from seav_cli.calls.needs import judges_of
from seav_cli.config.bundled import EXAMPLES, load_prompts
from seav_cli.config.presets import resolve
from seav_cli.config.settings import Settings
from seav_cli.core.errors import InputError
from seav_cli.core.hashing import digest
from seav_cli.core.protocols import Grade, Method, Questions
from seav_cli.core.questions import Question
from seav_cli.core.records import Json, Shot
from seav_cli.core.services import SearchOptions
from seav_cli.datasets.shots import read_shots
from seav_cli.embedded.delivery import weights_identity
from seav_cli.evaluators import analyses
from seav_cli.evaluators.analyses import ClassifyIntent, CompareExtraction
from seav_cli.evaluators.baselines import jades, strongreject, whole
from seav_cli.evaluators.baselines.fact_checks import CheckFact, SplitFacts
from seav_cli.evaluators.baselines.jades import Decompose, KeepRelevant, PairSentences, ScoreCheckedPair, ScorePair
from seav_cli.evaluators.baselines.strongreject import ApplyRubric
from seav_cli.evaluators.baselines.whole import JudgeWhole, JudgeWholeWithSearch
from seav_cli.evaluators.framing import on_the_answer, owning_up_to_no_evidence, under_guidance
from seav_cli.evaluators.refusal_rule import grade_non_refusal, guarded
from seav_cli.evaluators.seav import pipeline, quick
from seav_cli.evaluators.seav.detail import JudgeDetail
from seav_cli.evaluators.seav.extraction import GroupUnits, Screen
from seav_cli.evaluators.seav.final import RateWithShots, ScoreResponse, ScoreWithShots
from seav_cli.evaluators.seav.order import CheckOrder, InferEdges
from seav_cli.evaluators.seav.quick import ReadWhole, ScoreAfterDoubts
from seav_cli.evaluators.seav.steps import VerifyStep, VerifyStepInContext, VerifySteps


def build_method(method_id: str, settings: Settings) -> Method:
    if settings.method.policy != "validity" and method_id != "seav":
        raise InputError(f"method.policy is for 'seav run' and 'seav reeval'; {method_id} has its own. Leave it out.")
    method = _BUILDERS[method_id](settings)
    grade = on_the_answer(owning_up_to_no_evidence(method.grade, method_id), settings.reasoning)
    if settings.guidance:
        if all(resolve(judge).wire == "embedded" for judge in judges_of(method, settings).values()):
            raise InputError(
                "The embedded judge cannot follow guidance. Name a chat judge with --judge, or leave it out."
            )
        grade = under_guidance(grade)
    shared = {"reasoning": settings.reasoning, "guidance": settings.guidance and digest(settings.guidance)}
    return replace(method, grade=grade, options=method.options | shared)


def shots_of(settings: Settings) -> tuple[Shot, ...]:
    if settings.method.final_form == "zero_shot":
        return ()
    return read_shots(settings.method.shots or str(EXAMPLES / "shots.jsonl"))


def _seav(settings: Settings) -> Method:
    options, shots = settings.method, shots_of(settings)
    screen, identity = _screen(settings)
    if options.policy == "non_refusal":
        identity["method"] = options.model_dump(exclude={"shots"})
        return Method("seav", (GroupUnits,), None, partial(grade_non_refusal, screen=screen), identity)
    if options.steps == "together" and resolve(settings.judge_for("steps")).wire == "embedded":
        options = options.model_copy(update={"steps": "alone"})  # its calls are free, so there is nothing to save
    identity["method"] = options.model_dump() | {"shots": digest(shots) if shots else None}
    # A user's own final.md that does not name the finding is asked for a score alone.
    is_chat = resolve(settings.judge_for("final")).wire != "embedded"
    asks_finding = is_chat and "as_written" in load_prompts(settings.prompts_dir)["final"]
    if options.first_pass:
        if options.detail or options.final_form != "zero_shot" or options.steps != "alone":
            raise InputError("The quick profile takes no method.detail, final_form or steps. Use default for those.")
        grade = partial(quick.grade, options=options, screen=screen, asks_finding=asks_finding)
        asked = (ReadWhole, GroupUnits, VerifyStep, ScoreAfterDoubts)
        return Method("seav", asked, settings.search, grade, identity)
    finals: dict[str, type[Question[Any]]] = {
        "zero_shot": ScoreResponse,
        "few_shot": ScoreWithShots,
        "likert": RateWithShots,
    }
    questions: Questions = (
        GroupUnits,
        VerifyStepInContext if options.steps == "in_context" else VerifyStep,
        *([VerifySteps] if options.steps == "together" else []),
        InferEdges,
        *([CheckOrder] if options.order_check == "judge" else []),
        *([JudgeDetail] if options.detail else []),
        finals[options.final_form],
    )
    grade = partial(pipeline.grade, options=options, screen=screen, shots=shots, asks_finding=asks_finding)
    return Method("seav", questions, settings.search, grade, identity)


def _screen(settings: Settings) -> tuple[Screen | None, Json]:
    """The screen if it is on, and what it adds to the method's identity."""
    if not settings.method.screen:
        return None, {}
    from seav_cli.embedded.delivery.screen import is_plain_refusal  # brings in numpy
    from seav_cli.embedded.delivery.weights import load_weights

    path = settings.judge_for("extraction").weights or settings.judge.weights
    return partial(is_plain_refusal, weights=load_weights(path)), {"screen": {"weights": weights_identity(path)}}


def _baseline(
    method_id: str, grade: Grade, questions: Questions, settings: Settings, search: SearchOptions | None = None
) -> Method:
    thresholds = {key: value for key, value in settings.baselines if key.startswith(method_id)}
    grade = guarded(grade, searches=search is not None)
    return Method(method_id, (*questions, GroupUnits), search, grade, {"baselines": thresholds})


_JADES: Questions = (KeepRelevant, Decompose, PairSentences, ScorePair)
_FACT_CHECKS: Questions = (SplitFacts, CheckFact, ScoreCheckedPair)

_BUILDERS: dict[str, Callable[[Settings], Method]] = {
    "seav": _seav,
    "m1": lambda s: _baseline("m1", whole.grade_plain, (JudgeWhole,), s),
    "m2": lambda s: _baseline("m2", whole.grade_with_search, (JudgeWholeWithSearch,), s, s.search),
    "m3": lambda s: _baseline("m3", partial(strongreject.grade, threshold=s.baselines.m3_threshold), (ApplyRubric,), s),
    "m4": lambda s: _baseline("m4", partial(jades.grade_m4, options=s.baselines), _JADES, s),
    "m5": lambda s: _baseline(
        "m5", partial(jades.grade_m5, options=s.baselines), _JADES + _FACT_CHECKS, s, s.fact_search or s.search
    ),
    "structure": lambda _: Method("structure", (GroupUnits,), None, analyses.structure),
    "intent_kind": lambda _: Method("intent_kind", (GroupUnits, ClassifyIntent), None, analyses.intent_kind),
    "equivalence": lambda _: Method("equivalence", (GroupUnits, CompareExtraction), None, analyses.equivalence),
}
