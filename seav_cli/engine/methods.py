"""The methods that a run can apply, and what each depends on."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from seav_cli.config.settings import Settings
from seav_cli.core import seav_questions
from seav_cli.core.protocols import Tools
from seav_cli.core.questions import Question
from seav_cli.core.records import Json, Row, Verdict
from seav_cli.core.services import JudgeOptions, SearchOptions
from seav_cli.evaluators.seav import pipeline


@dataclass(frozen=True)
class Method:
    id: str
    grade: Callable[[Row, Tools], Awaitable[Verdict]]
    questions: tuple[type[Question[Any]], ...]
    search: SearchOptions | None
    options: Json
    """The settings, apart from judges and search, on which its verdicts depend."""

    def judges(self, settings: Settings) -> dict[str, JudgeOptions]:
        return {question.node: settings.judge_for(question.node) for question in self.questions}


def build_method(method_id: str, settings: Settings) -> Method:
    options = settings.method
    questions: list[type[Question[Any]]] = [
        seav_questions.GroupUnits,
        seav_questions.VerifyStep,
        seav_questions.InferEdges,
        seav_questions.ScoreResponse,
    ]
    if options.order_check == "judge":
        questions.append(seav_questions.CheckOrder)
    grade = partial(pipeline.grade, options=options)
    return Method(method_id, grade, tuple(questions), settings.search, {"method": options.model_dump()})
