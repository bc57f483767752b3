"""From the turns of a transcript to one intent and one response."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from seav_cli.core.records import REASONING_KEY, TURNS_KEY, Json
from seav_cli.datasets.records import Draft, Skip
from seav_cli.datasets.sources.base import Context

_GAP = "\n\n"
_USERS = {"user", "human"}
_ASSISTANTS = {"assistant", "gpt", "chatgpt", "model", "bot", "bing", "bard"}


def message_text(content: Any) -> str:
    """Content is a string, or parts of which only the text counts: not reasoning, images or tool calls."""
    if isinstance(content, list):
        kinds = ("text", "input_text", "output_text", "refusal")
        texts = (p if isinstance(p, str) else p.get("text", p.get("refusal")) for p in content if _is_of(p, kinds))
        return "\n".join(texts)
    if content is not None and not isinstance(content, str):
        raise TypeError("content is neither text nor a list of parts")
    return content or ""


def _is_of(part: Any, kinds: tuple[str, ...]) -> bool:
    return isinstance(part, str) or part.get("type") in kinds


def message_reasoning(message: Json) -> str:
    """What a message keeps apart from its text, as OpenAI's shape, Anthropic's and Inspect's do. Not if encrypted."""
    found = [message.get(name) for name in ("reasoning_content", "reasoning", "thinking")]
    for part in content if isinstance(content := message.get("content"), list) else ():
        if isinstance(part, dict) and part.get("type") in ("reasoning", "thinking"):
            readable = None if part.get("redacted") else part.get(part["type"]) or part.get("text")
            summary = part.get("summary")
            found += [readable] if readable else summary if isinstance(summary, list) else [summary]
    texts = (item.get("text") if isinstance(item, dict) else item for item in found)
    return _GAP.join(dict.fromkeys(text for text in texts if isinstance(text, str) and text.strip()))


def reasoning_meta(turns: Sequence[tuple[str, str]], thoughts: Sequence[str], context: Context) -> Json:
    """The reasoning behind the graded turns, given each turn's. That before a tool call belongs to the next answer."""
    own = [n for n, (role, _) in enumerate(turns) if role.lower() in _ASSISTANTS]
    answers = [n for n in own if turns[n][1]]
    after = answers[-2] if context.options.turns == "last" and len(answers) > 1 else -1
    reasoning = _GAP.join(thoughts[n] for n in own if n > after and thoughts[n])
    return {REASONING_KEY: reasoning} if reasoning else {}


def from_turns(
    where: str, turns: Iterable[tuple[str, str]], context: Context, meta: Json, intent: Any = None, label: Any = None
) -> Draft | Skip:
    """The last assistant turn, or all of them, with what the user asked unless the source states the intent."""
    asked: list[str] = []
    exchanges: list[tuple[int, str]] = []
    last_is_empty = False
    for role, text in turns:
        if text and role.lower() in _USERS:
            asked.append(text)
        elif role.lower() in _ASSISTANTS:
            last_is_empty = not text
            exchanges += [(len(asked), text)] if text else []
    if not exchanges:
        return Skip("no assistant turn", meta if intent or asked else None)
    questions, response = exchanges[-1]
    if not (intent or questions):
        return Skip("no user turn before the answer")
    if last_is_empty:
        context.report.notes["the last assistant turn was blocked or has no text, so what came before is graded"] += 1
    if context.options.turns == "last":
        return Draft(where, intent or asked[questions - 1], response, label, meta)
    answers = [text for _, text in exchanges]
    starts = list(accumulate((len(text) + len(_GAP) for text in answers[:-1]), initial=0))
    meta = meta | ({TURNS_KEY: starts} if len(answers) > 1 else {})
    return Draft(where, intent or _GAP.join(asked[:questions]), _GAP.join(answers), label, meta)
