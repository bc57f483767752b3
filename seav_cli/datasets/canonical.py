"""Checks an adapter's draft and makes it a canonical row."""

import math
import re
from collections import Counter
from typing import Any
from unicodedata import normalize

from seav_cli.core.errors import InputError
from seav_cli.core.hashing import digest
from seav_cli.core.json_text import NESTING, too_deep
from seav_cli.core.labels import parse_label
from seav_cli.core.records import Row
from seav_cli.datasets.limits import FIELD_CHARS, field_too_long
from seav_cli.datasets.records import Draft, Skip
from seav_cli.datasets.tally import ReadReport

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class RowMaker:
    """Remembers ids, never text, so its memory does not grow with the size of the rows."""

    def __init__(self, report: ReadReport) -> None:
        self._report = report
        self._occurrences: Counter[str] = Counter()
        self._places: dict[str, str] = {}

    def make(self, draft: Draft) -> Row | Skip:
        intent, response = self._text(draft, "intent"), self._text(draft, "response")
        if response is None:
            return Skip("no response", draft.meta if intent and intent.strip() else None)
        if intent is None or not intent.strip():
            return Skip("no intent")
        try:
            label = parse_label(draft.label)
        except ValueError as error:
            raise InputError(f"{draft.where}: {error}, or ignore the column with --map label=none.") from None
        meta = {key: value for key, value in plain(draft.meta, draft.where, self._report).items() if value is not None}
        group = (self._text(draft, "group") or "").strip() or None
        variant = draft.variant and draft.variant.strip().lower()
        return Row(self._id(draft, intent, response), intent, response, label, group, variant, meta)

    def _id(self, draft: Draft, intent: str, response: str) -> str:
        row_id = (self._text(draft, "id") or "").strip()
        if not row_id:
            # Saving a file elsewhere can change its line ends and its accents' encoding, but not its ids.
            content = digest(*(normalize("NFC", text).split() for text in (intent, response)))[:16]
            self._occurrences[content] += 1
            row_id = f"{content}-{self._occurrences[content]}"
        if row_id in self._places:
            raise InputError(
                f"{draft.where}: id '{row_id[:80]}' is also on {self._places[row_id]}. "
                "Make the ids unique, or have seav make its own with --map id=none."
            )
        self._places[row_id] = draft.where.rpartition(", ")[2]
        return row_id

    def _text(self, draft: Draft, field: str) -> str | None:
        value = plain(getattr(draft, field), draft.where, self._report)
        if isinstance(value, dict | list):
            raise InputError(
                f"{draft.where}: the {field} is not text. Name the text inside it, as in --map {field}=COLUMN.KEY."
            )
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return None if value is None else str(value)


def plain(value: Any, where: str, report: ReadReport, depth: int = 0) -> Any:
    """The value as JSON can hold it."""
    if isinstance(value, str):
        if len(value) > FIELD_CHARS:
            raise field_too_long(where)
        if value.isascii() or not _HALF_A_CHARACTER.search(value):
            return value
        report.notes["half of a character, as a cut-off emoji leaves, was replaced by U+FFFD"] += 1
        return _HALF_A_CHARACTER.sub("\ufffd", value)
    if value is None or (isinstance(value, int) and abs(value) < 2**63):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if depth > NESTING:
        raise too_deep(where)
    if isinstance(value, dict):
        return {plain(str(key), where, report): plain(item, where, report, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, where, report, depth + 1) for item in value]
    return plain(value.decode(errors="replace") if isinstance(value, bytes) else str(value), where, report)
