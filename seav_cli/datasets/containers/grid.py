"""Turns rows of cells, from a CSV or a sheet, into records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from seav_cli.core.errors import InputError
from seav_cli.datasets.records import IsHeader, Record, column_key

ROWS_SEARCHED_FOR_A_HEADER = 50
Cells = Sequence[Any]


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def keys_of(cells: Cells) -> list[str]:
    return [column_key(str(cell)) for cell in cells if not is_blank(cell) and len(str(cell)) < 200]


def find_header(opening: Sequence[Cells], is_header: IsHeader) -> int | None:
    return next((position for position, cells in enumerate(opening) if is_header(keys_of(cells))), None)


def likeliest_header(opening: Sequence[Cells]) -> int:
    """With no known name in sight, the first full row lets the error list the columns that there are."""
    widths = [sum(not is_blank(cell) for cell in cells) for cells in opening]
    return widths.index(max(widths)) if widths else 0


def grid_records(rows: Iterable[tuple[str, Cells]], ragged_is_error: bool = True) -> Iterator[Record]:
    """The first row is the header. Blank rows, and the header again in files that were joined, hold no record."""
    rows = iter(rows)
    where, header = next(rows, ("", ()))
    names = ["" if is_blank(cell) else str(cell).strip().strip("\ufeff\u200b") for cell in header]
    header_keys = keys_of(header)
    if repeated := [key for key, count in Counter(header_keys).items() if count > 1]:
        raise InputError(f"{where}: two columns are named '{repeated[0]}'. Rename one.")
    last_named = max((position for position, name in enumerate(names) if name), default=0)
    for where, cells in rows:
        if all(map(is_blank, cells)) or _repeats_header(cells, names, last_named, header_keys):
            continue
        # In a CSV, a cell beyond the header is a sign of bad quoting. In a sheet it is a note in the margin.
        if ragged_is_error and not all(map(is_blank, cells[len(names) :])):
            raise InputError(
                f"{where}: {len(cells)} cells under a header of {len(names)}. "
                "Put quotes around text that holds the delimiter, or name the delimiter with --delimiter."
            )
        data = dict.fromkeys(filter(None, names))
        for position, (name, cell) in enumerate(zip_longest(names, cells), 1):
            if cell not in (None, "") and (name or not is_blank(cell)):
                data[name or f"column_{position}"] = cell
        yield Record(where, data)


def _repeats_header(cells: Cells, names: list[str], last_named: int, header_keys: list[str]) -> bool:
    likely = len(cells) > last_named and str(cells[last_named]).strip() == names[last_named]
    return likely and keys_of(cells) == header_keys
