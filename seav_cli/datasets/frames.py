"""A pandas DataFrame as records."""

import sys
from collections.abc import Iterator
from typing import Any

from seav_cli.core.errors import InputError
from seav_cli.core.records import Json


def is_frame(data: object) -> bool:
    """Whoever has a DataFrame has imported pandas, so nobody else waits for it."""
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def frame_records(frame: Any) -> Iterator[Json]:
    """A named index is a column too. A missing value of any kind is None."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    if frame.columns.has_duplicates:
        raise InputError(f"Two columns are named '{frame.columns[frame.columns.duplicated()][0]}'. Rename one.")
    for record in frame.astype(object).where(frame.notna(), None).to_dict("records"):
        yield {str(name): value.tolist() if hasattr(value, "tolist") else value for name, value in record.items()}
