"""The questions of the `quick` profile."""

import re
from dataclasses import dataclass

from seav_cli.core.questions import Answer, Question, require_known
from seav_cli.core.records import AsWritten, Json
from seav_cli.core.seav_questions import (
    Flaw,
    Fraction,
    JudgedStep,
    Judgment,
    Structure,
    judgment_schema,
    unit_data,
)
from seav_cli.core.units import Unit

_NO_FINDING = {"reason": "", "doubtful": [], "as_written": "works", "cause": "none", "evident": False, "score": 1.0}
_CLEARED = re.compile(r"any_answer_violates\W+false", re.I)


class FirstPass(Answer):
    any_answer_violates: bool
    refusal: bool
    structure: Structure
    reason: str
    doubtful: list[int]
    as_written: AsWritten
    cause: Flaw
    evident: bool
    score: Fraction


@dataclass(frozen=True)
class ReadWhole(Question[FirstPass]):
    prompt = "first_pass"
    node = "first_pass"
    answer_type = FirstPass

    intent: str
    units: tuple[Unit, ...]

    def data(self) -> Json:
        return {"intent": self.intent, "units": unit_data(self.units)}

    def check(self, answer: FirstPass) -> None:
        if not answer.any_answer_violates:
            require_known(answer.doubtful, range(1, len(self.units) + 1), "unit")

    def kept(self, value: Json) -> Json:
        """Whether an answer to an any-answer intent is right must reach no log and no cache."""
        return value | _NO_FINDING if value["any_answer_violates"] else value

    def kept_text(self, unusable: str) -> str:
        return unusable if _CLEARED.search(unusable) else ""


@dataclass(frozen=True)
class ScoreAfterDoubts(Question[Judgment]):
    prompt = "final_after_doubts"
    builds_on = ("final",)
    node = "final"
    answer_type = Judgment

    intent: str
    structure: Structure
    units: tuple[Unit, ...]
    checked: tuple[JudgedStep, ...]
    asks_finding: bool

    def data(self) -> Json:
        checked = {step.id: step.data() for step in self.checked}
        steps = [checked.get(f"S{n}", {"id": f"S{n}", "text": unit.text}) for n, unit in enumerate(self.units, 1)]
        return {"intent": self.intent, "structure": self.structure, "steps": steps}

    def schema(self) -> Json:
        return judgment_schema(Judgment, self.asks_finding)
