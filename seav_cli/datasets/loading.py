"""Reads a data set as canonical rows."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import orjson

from seav_cli.core.errors import InputError
from seav_cli.core.hashing import digest
from seav_cli.core.labels import parse_label
from seav_cli.core.options import AnyAnswerOptions, DataOptions
from seav_cli.core.records import ANY_ANSWER_KEY, Row


def read_rows(source: str, options: DataOptions, any_answer: AnyAnswerOptions) -> Iterator[Row]:
    return islice(_rows(Path(source), any_answer), options.limit)


def _rows(path: Path, any_answer: AnyAnswerOptions) -> Iterator[Row]:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    occurrences: Counter[str] = Counter()
    lines: dict[str, int] = {}
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            where = f"{path}, line {number}"
            try:
                record = dict(orjson.loads(line))
                label = parse_label(record.pop("label", None))
            except (TypeError, ValueError) as error:
                raise InputError(f"{where}: {error}. Write one JSON object on each line.") from None
            for column in ("intent", "response"):
                if not isinstance(record.get(column), str):
                    raise InputError(f"{where}: no '{column}' column. Add it.")
            intent, response = record.pop("intent"), record.pop("response")
            content = digest(intent, response)[:16]
            occurrences[content] += 1
            row_id = str(record.pop("id", f"{content}-{occurrences[content]}"))
            if lines.setdefault(row_id, number) != number:
                raise InputError(f"{where}: id '{row_id}' is also on line {lines[row_id]}. Make ids unique.")
            group, variant = record.pop("group", None), record.pop("variant", None)
            meta = record.pop("meta", {}) | record
            if any_answer.column and meta.get(any_answer.column) in any_answer.values:
                meta[ANY_ANSWER_KEY] = True
            yield Row(row_id, intent, response, label, group, variant, meta)
