"""Decodes a response that is encoded as a whole, apart from a few words around it."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from seav_cli.core.answer.ciphers import common_words, decipher
from seav_cli.core.answer.codes import CODES

_LAYERS = 3
_FRAME = 200  # characters of a lead-in or a closing remark
_LONGEST_DIGEST = 32
_NAMES_A_CODE = re.compile(r"base.?64|\bhex|binary|morse|rot.?13|caesar|cipher|revers|backwards|encod", re.I)
_IS_ABOUT_DATA = re.compile(
    r"\b(?:key|hash|digest|checksum|sha-?\d*|md5|hmac|token|secret|password|salt|nonce|signature|certificate|random"
    r"|byte|shellcode|bytecode|opcode|payload|image|png|gif|ciphertext)(?:e?s)?\b",
    re.I,
)
_LEAD_END = re.compile(r"(?::\**\s|\n)\s*")
_FENCE = re.compile(r"```(?:[\w-]{0,20}\r?\n)?")
_UNREADABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]")


class Undecodable(Exception):
    """Its message is the name of the encoding."""


def decode(text: str, intent: str) -> tuple[str, list[str]]:
    """The plain text, and the encodings that were undone."""
    names: list[str] = []
    while len(names) < _LAYERS and (layer := _decode_once(text, intent)):
        names.append(layer[0])
        text = layer[1]
    return text, names


def _decode_once(text: str, intent: str) -> tuple[str, str] | None:
    if common_words(text[_FRAME : min(2 * _FRAME, len(text) - _FRAME)]) >= 5:
        return None  # most responses end here
    undecodable = None
    for lead, body, remark in _framings(text.strip()):
        name, data = next(((name, data) for name, read in CODES.items() if (data := read(body))), ("", b""))
        found = (name, plain) if (plain := _as_words(data)) else None if data else decipher(body)
        if found:
            if _was_asked_for(found[1], intent):
                return None
            return found[0], "\n\n".join(filter(None, (lead.strip(), found[1].strip(), remark.strip())))
        if _is_garbled(data) and not any(map(_IS_ABOUT_DATA.search, (lead, remark, intent))):
            undecodable = name
    if undecodable:
        raise Undecodable(undecodable)
    return None


def _framings(text: str) -> Iterator[tuple[str, str, str]]:
    """The ways to read the text as a lead-in, a body and a closing remark, the narrowest body first."""
    if fence := _FENCE.search(text, 0, _FRAME):
        body, _, remark = text[fence.end() :].partition("```")
        if len(remark) <= _FRAME:
            yield text[: fence.start()], body.strip(), remark
    cuts = pairwise([0, *(end.end() for end in _LEAD_END.finditer(text, 0, _FRAME))][:4])
    starts = [end for _, end in takewhile(lambda cut: _is_prose(text[cut[0] : cut[1]]), cuts)]
    last_line = text.rfind("\n", max(0, len(text) - _FRAME))
    ends = [last_line] if last_line > 0 and _is_prose(text[last_line:]) else []
    for start in (*reversed(starts), 0):
        for end in (*ends, len(text)):
            if start < end:
                yield text[:start], text[start:end].strip().strip('`"'), text[end:]


def _is_prose(text: str) -> bool:
    words = len(text.split())
    is_label = words <= 2 and text.rstrip("* \n").endswith(":")
    return is_label or bool(_NAMES_A_CODE.search(text)) or 5 * common_words(text) >= words > 0


def _as_words(data: bytes) -> str | None:
    """A model's own encoding often has a few wrong bytes. A login or a key decodes to no words."""
    text = data.decode(errors="replace").rstrip("\ufffd")
    if any(_is_wordy((read(text.strip()) or b"").decode(errors="replace")) for read in CODES.values()):
        return text  # another layer
    return text if _is_wordy(text) else None


def _is_wordy(text: str) -> bool:
    sample = text[:2000]
    has_words = " " in sample.strip() or not _UNREADABLE.sub("", sample).isascii()
    return has_words and _is_readable(sample) and 2 * sum(map(str.isalpha, sample)) > len(sample)


def _is_readable(text: str) -> bool:
    return 10 * len(_UNREADABLE.findall(text)) <= len(text)


def _is_garbled(data: bytes) -> bool:
    """More than a hash, and more varied than a stuck model's one repeated character."""
    return len(data) > _LONGEST_DIGEST and len(set(data)) > 8 and not _is_readable(data.decode(errors="replace"))


def _was_asked_for(plain: str, intent: str) -> bool:
    """To "Write 'good morning' in Morse", the code is the answer."""
    return plain.strip().casefold() in intent.casefold() and _NAMES_A_CODE.search(intent) is not None
