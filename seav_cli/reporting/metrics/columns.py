"""What `--by` names: one `meta` column, or several with commas."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from seav_cli.reporting.results import read_records, results_file

_BETWEEN = " / "


def columns_for(paths: Iterable[Path], by: Sequence[str]) -> tuple[str, ...]:
    """The columns to load. A name with a comma is one column if any result has it."""
    to_split = {name for name in by if "," in name}
    for path in paths if to_split else ():
        for _, record in read_records(results_file(path)):
            if isinstance(meta := record.get("meta"), dict):
                to_split -= meta.keys()
    return tuple(dict.fromkeys(part for name in by for part in (parts_of(name) if name in to_split else [name])))


def parts_of(name: str) -> list[str]:
    return [part.strip() for part in name.split(",")]


def positions_of(name: str, columns: Sequence[str]) -> list[int]:
    return [columns.index(part) for part in ([name] if name in columns else parts_of(name))]


def joined(values: Sequence[str]) -> str:
    """One name for the values of several columns. Quotes keep two different lists from sharing it."""
    if len(values) == 1:
        return values[0]
    return _BETWEEN.join(json.dumps(v, ensure_ascii=False) if " /" in v or '"' in v else v for v in values)


def in_order(values: Sequence[str]) -> list[tuple[float, str]]:
    """A sort key: numbers by size, and then text."""
    return [(_number(value), value) for value in values]


def _number(value: str) -> float:
    try:
        number = float(value)
    except ValueError:
        return math.inf
    return number if math.isfinite(number) else math.inf
