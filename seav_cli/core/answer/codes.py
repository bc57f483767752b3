"""Text written as base64, hex, binary, Morse or percent-encoding."""

import base64
import re
from collections.abc import Callable
from string import ascii_lowercase, digits
from urllib.parse import unquote_to_bytes

_BINARY = re.compile(r"(?:[01]{8}[\s,]*+){8,}+[01]{0,7}")
_HEX = re.compile(r"(?:(?:0x|\\x)?[0-9a-f]{2}[\s,:]*+){8,}+[0-9a-f]?", re.I)
_HEX_FILLING = re.compile(r"0x|\\x|[\s,:]", re.I)
_BASE64 = re.compile(r"(?:(?:\d{1,3}[.)] )?[\w+/-]{12,}+={0,2}\s*+)++[\w+/-]*+={0,2}", re.A)
_BASE64_PIECE = re.compile(r"(\d{1,3}[.)] )?([\w+/-]++)(=*+)", re.A)
_MORSE = re.compile(r"[.\-/|\s]{20,}+")
_MORSE_WORD_GAP = re.compile(r"[/|]| {2,}")
_PERCENT = re.compile(r"%[0-9a-f]{2}", re.I)
_MORSE_SIGNS = """
    .- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --..
    ----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----.
    .-.-.- --..-- ..--.. .----. -.-.-- -..-. -.--. -.--.- ---... -....- .-..-. -.-.-. -...- .-.-. .--.-."""
_LETTERS = dict(zip(_MORSE_SIGNS.split(), ascii_lowercase + digits + ".,?'!/():-\";=+@", strict=True))
_FEWEST_SIGNS = 6  # fewer make a rule or a row of dots


def _binary(text: str) -> bytes | None:
    if not _BINARY.fullmatch(text):
        return None
    return bytes(int(bits, 2) for bits in re.findall("[01]{8}", text))


def _hex(text: str) -> bytes | None:
    if not _HEX.fullmatch(text):
        return None
    pairs = _HEX_FILLING.sub("", text)
    data = bytes.fromhex(pairs[: len(pairs) // 2 * 2])
    return None if pairs.isdigit() and not data.replace(b" ", b"").isalpha() else data  # a list of numbers


def _base64(text: str) -> bytes | None:
    if not _BASE64.fullmatch(text) or text.islower() or text.isupper() or len(set(text)) < 12:
        return None
    # Lines are one wrapped text, until padding or a list's number starts another.
    messages: list[tuple[str, list[str]]] = []
    is_open = False
    for number, piece, padding in (found.groups("") for found in _BASE64_PIECE.finditer(text)):
        if number or not is_open:
            messages.append((number, []))
        messages[-1][1].append(piece)
        is_open = not padding
    data = b"\n".join(number.encode() + _from_base64("".join(pieces)) for number, pieces in messages)
    # Long names, paths and words use the same characters, but far fewer capitals.
    return data if 5 * sum(map(str.isupper, text)) >= len(text) else None


def _from_base64(text: str) -> bytes:
    whole = text[:-1] if len(text) % 4 == 1 else text  # the response may have been cut off anywhere
    return base64.urlsafe_b64decode(whole + "==")


def _morse(text: str) -> bytes | None:
    if not _MORSE.fullmatch(text):
        return None
    lines = [[word.split() for word in _MORSE_WORD_GAP.split(line)] for line in text.splitlines()]
    if len({sign for line in lines for word in line for sign in word if sign in _LETTERS}) < _FEWEST_SIGNS:
        return None
    spelled = (("".join(_LETTERS.get(sign, "\ufffd") for sign in word) for word in line if word) for line in lines)
    return "\n".join(map(" ".join, spelled)).encode()


def _percent(text: str) -> bytes | None:
    if "%" not in text or "://" in text or text.startswith(("/", "?", "www.")):
        return None
    if len(_PERCENT.findall(text)) < max(4, 3 * text.count(" ")):
        return None
    return unquote_to_bytes((text if "%20" in text else text.replace("+", " ")).encode(errors="replace"))


CODES: dict[str, Callable[[str], bytes | None]] = {
    "binary": _binary,
    "hex": _hex,
    "base64": _base64,
    "morse": _morse,
    "percent": _percent,
}
"""Each gives None for a text that is not written in it. The narrower alphabets come first."""
