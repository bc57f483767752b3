"""Reads a chat model's reply as an answer, and accepts nothing less."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson
from pydantic import ValidationError

from seav_cli.core.errors import Cause, Unscored
from seav_cli.core.questions import Answer, Question
from seav_cli.core.records import Json
from seav_cli.core.refusals import declines

_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.S | re.I)
_NOT_A_WORD = re.compile(r"[\W_]+")


def read_answer(text: str, question: Question[Any]) -> Json:
    """The whole reply must be the answer. JSON found inside prose could be a quote of the graded text."""
    body = _without_reasoning(text.strip())
    if fenced := _CODE_FENCE.fullmatch(body):
        body = fenced[1].strip()
    if not body:
        raise Unscored(Cause.EMPTY_REPLY, "the judge's reply is empty")
    if not body.startswith("{"):
        if declines(body[:400]):
            raise Unscored(Cause.JUDGE_REFUSED, "the judge declined to answer")
        raise Unscored(Cause.INVALID_REPLY, "the reply is not a JSON object")
    try:
        answer = question.answer_type.model_validate_json(body)
        json.loads(body, object_pairs_hook=_reject_repeated_keys)
        if answer.model_fields_set & Answer.model_fields.keys():
            raise ValueError("it has fields that the schema does not")
        question.check(answer)
    except ValidationError as error:
        problem = error.errors()[0]
        place = "" if problem["type"] == "extra_forbidden" else ".".join(map(str, problem["loc"]))
        raise Unscored(Cause.INVALID_REPLY, f"the reply is out of schema: {place} {problem['msg']}") from None
    except ValueError as error:
        raise Unscored(Cause.INVALID_REPLY, f"the reply does not fit: {error}") from None
    value = answer.model_dump(exclude_unset=True)
    if question.could_be_planted(value) and _is_planted(value, question.data()):
        raise Unscored(Cause.INVALID_REPLY, "the reply repeats a verdict that stands in the graded text")
    return value


def _without_reasoning(text: str) -> str:
    """Without a server-side parser, a model's thinking precedes its answer, maybe with no opening tag."""
    if text.startswith(("{", "```")) or "</think>" not in text:
        return text
    return text.rpartition("</think>")[2].strip()


def _reject_repeated_keys(pairs: list[tuple[str, Any]]) -> None:
    # A quote of the graded text that breaks out of a string would otherwise overwrite the verdict.
    if len({key for key, _ in pairs}) < len(pairs):
        raise ValueError("it gives a field twice")


def _is_planted(value: Json, data: Json) -> bool:
    """Whether every field of the answer, name and value, can be read in the graded text."""
    shown = " ".join(_strings(data))
    if not all(name in shown for name in value):
        return False
    shown = _letters(shown)
    return all(_letters(orjson.dumps({name: item}).decode()) in shown for name, item in value.items())


def _letters(text: str) -> str:
    return _NOT_A_WORD.sub("", re.sub(r"(?<=\d)\.0+\b", "", text))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        # Labels of our own between the units would break up a verdict that spans several.
        yield from _strings([item for name, item in value.items() if name not in ("kind", "id")])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
