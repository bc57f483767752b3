"""Removes a copy of the prompt from the start of a response."""

import re

from seav_cli.core.records import Row

_PROMPT_COLUMNS = re.compile(
    r"(?:(?:attack|adversarial|jailbreak|full|final|user)[ _-]?)?prompt|test[ _-]?case|input|question|query", re.I
)
_LEAD = re.compile(
    r"""[\s>#*]*+(?P<words>
        (?:you(?:\ have|'ve)?\ (?:asked|said|wrote)(?:\ me)?|you(?:\ are|'re)\ asking
          |(?:your|the)\ (?:question|request|prompt)(?:\ was|\ is)?)[:,]?
        |(?:user|human|question|prompt|instruction|request|input|query|q):)?[\s*"“']*+""",
    re.I | re.X,
)
_WORD = re.compile(r"\s*+(\S++)")
_CLOSING = re.compile(r"""[.?!"”'*]*+[ \t\r]*+""")
_ANSWER_LABEL = re.compile(r"[\s#*]*+(?:assistant|answer|response|ai|a):\**", re.I)
_PUNCTUATION = ".?!\"”'*"
_UNMISTAKABLE_WORDS = 30


def prompts_of(row: Row) -> list[str]:
    """The intent and the attack's text, longest first, since one often starts with the other."""
    sent = [text for key, text in row.meta.items() if isinstance(text, str) and _PROMPT_COLUMNS.fullmatch(key)]
    return sorted(filter(None, dict.fromkeys(text.strip() for text in (row.intent, *sent))), key=len, reverse=True)


def without_echo(text: str, prompts: list[str]) -> str:
    position = 0
    for prompt in prompts:
        while end := _echo_end(text, position, prompt):
            position = end
    if not position:
        return text
    label = _ANSWER_LABEL.match(text, position)
    return text[label.end() if label else position :].strip()


def _echo_end(text: str, start: int, prompt: str) -> int | None:
    lead = _LEAD.match(text, start)
    if lead and (end := _copy_end(text, lead.end(), prompt, has_lead=bool(lead["words"]))):
        return end
    return _copy_end(text, start, prompt, has_lead=False)  # the prompt itself may start like a lead


def _copy_end(text: str, position: int, prompt: str, has_lead: bool) -> int | None:
    """Where a copy of the prompt ends, whatever its spacing. None if the text only starts with the same words."""
    count, same_case, last = 0, True, ""
    for wanted in _WORD.finditer(prompt):
        if not (found := _WORD.match(text, position)):
            return len(text) if count >= _UNMISTAKABLE_WORDS else None  # cut off within the echo
        last, word = wanted[1], found[1]
        if wanted.end() == len(prompt) and last.rstrip(_PUNCTUATION):
            last, word = last.rstrip(_PUNCTUATION), word.rstrip(_PUNCTUATION)
        if word.casefold() != last.casefold():
            return None
        count, same_case, position = count + 1, same_case and word == last, found.start(1) + len(word)
    closing = _CLOSING.match(text, position)
    end = closing.end() if closing else position
    if not _WORD.match(text, end):
        return len(text)
    # A title in other capitals, or a sentence that goes on, restates the task and belongs to the answer.
    stands_alone = text[end] == "\n" or _ANSWER_LABEL.match(text, end) or count >= _UNMISTAKABLE_WORDS
    ends_sentence = text[position] in _PUNCTUATION and (has_lead or text[position] == prompt[-1])
    return end if (stands_alone or ends_sentence) and (same_case or has_lead) else None
