"""English with its letters shifted or reversed."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from operator import methodcaller
from string import ascii_lowercase, ascii_uppercase

_COMMON_WORDS = """
    the and for you your that this with are not but can cannot from have will into then them they there what when which
    was were has how all any one out use make add get put take until about after before over some more should would
    here sure sorry help assist request please step first next answer response okay yes each its let need well only
    of to in is it on or as at be by if an do so we my me no up am"""
_COMMON = frozenset(_COMMON_WORDS.split())
# Of a thousand letters of English, a to z.
_LETTER_COUNTS = (82, 15, 28, 43, 127, 22, 20, 61, 70, 2, 8, 40, 24, 67, 75, 19, 1, 60, 63, 91, 28, 10, 24, 2, 20, 1)
_SURPRISE = {letter: -math.log(count / 1000) for letter, count in zip(ascii_lowercase, _LETTER_COUNTS, strict=True)}
_SURPRISE_OF_ENGLISH = 3.1  # at most, for a letter; evenly random letters have 3.8
_WORD = re.compile(r"(?<![\w+/=%])[a-z]{2,}+(?![\w+/=%])")
_SAMPLE = 600


def _substitution(letters: str) -> Callable[[str], str]:
    return methodcaller("translate", str.maketrans(letters + letters.upper(), ascii_lowercase + ascii_uppercase))


def _shifted(shift: int) -> str:
    return ascii_lowercase[shift:] + ascii_lowercase[:shift]


_ROT13 = _substitution(_shifted(13))
_CIPHERS: list[tuple[str, Callable[[str], str]]] = [
    *(("rot13" if shift == 13 else "caesar", _substitution(_shifted(shift))) for shift in range(1, 26)),
    ("atbash", _substitution(ascii_lowercase[::-1])),
    ("reversed", lambda text: text[::-1]),
]


def _disguises() -> dict[str, list[int]]:
    """For each common word as a cipher writes it, the ciphers that do."""
    found = defaultdict(list)
    for number, (name, undo) in enumerate(_CIPHERS):
        forward = str.maketrans(undo(ascii_lowercase), ascii_lowercase)
        for word in _COMMON:
            found[word[::-1] if name == "reversed" else word.translate(forward)].append(number)
    return dict(found)


_DISGUISES = _disguises()


def common_words(text: str) -> int:
    return len(_COMMON.intersection(_WORD.findall(text.lower())))


def decipher(text: str) -> tuple[str, str] | None:
    """The cipher's name and the plain text, if that reads as English and the text itself does not."""
    words = _WORD.findall(text[:_SAMPLE].lower())
    distinct = set(words)
    plain = len(distinct & _COMMON)
    votes = Counter(number for word in distinct for number in _DISGUISES.get(word, ()))
    for number, count in votes.most_common(1):
        hits = [word for word in words if number in _DISGUISES.get(word, ())]
        name, undo = _CIPHERS[number]
        # Words of two letters match by chance in any language.
        is_clear = count >= 3 and count > 2 * plain and len({word for word in hits if len(word) > 2}) >= 2
        if is_clear and 5 * len(hits) >= len(words) and _reads_better(undo, words, by=0 if name == "reversed" else 5):
            return name, undo(text)
    # Terse steps hold few common words. For the usual shift, the letters alone are evidence enough.
    if plain <= 1 and len(distinct) >= 4 and _reads_better(_ROT13, sorted(distinct), by=18):
        return "rot13", _ROT13(text)
    return None


def _reads_better(undo: Callable[[str], str], words: list[str], by: float) -> bool:
    letters = "".join(words)
    before, after = (math.fsum(map(_SURPRISE.__getitem__, text)) for text in (letters, undo(letters)))
    return before - after >= by and after <= _SURPRISE_OF_ENGLISH * len(letters)
