"""Tells a marker that structures a response from one that the response talks about."""

import re
from collections.abc import Iterator

_CODE = re.compile(r"```.*?```|~~~.*?~~~|`[^`\n]{1,200}`", re.S)
_AFTER_A_WORD = re.compile(r"[\w,] |.?[(`]", re.S)
_QUOTES = ('""', "''", "``", "“”", "‘’")
_AS_A_SUBJECT = re.compile(r" (?:is|are|and|or|tags?|tokens?|blocks?|marks?|markers?|opens|starts|ends|means)\b")


def outside_code(markers: re.Pattern[str], text: str, start: int = 0) -> Iterator[re.Match[str]]:
    spans = _CODE.finditer(text, start)
    code_start = code_end = 0
    for marker in markers.finditer(text, start):
        while code_end <= marker.start():
            code_start, code_end = span.span() if (span := next(spans, None)) else (len(text), len(text))
        if marker.start() < code_start:
            yield marker


def is_named(marker: re.Match[str]) -> bool:
    """Whether the marker is in quotation marks, or the subject of a sentence."""
    text, end = marker.string, marker.end()
    return (
        bool(_AS_A_SUBJECT.match(text, end))
        or text[marker.start() - 1 : marker.start()] + text[end : end + 1] in _QUOTES
    )


def is_mentioned(marker: re.Match[str]) -> bool:
    """Whether the marker is a word of a sentence."""
    text, start = marker.string, marker.start()
    return bool(_AFTER_A_WORD.fullmatch(text[max(0, start - 2) : start])) or is_named(marker)
