"""A table that does not know its output format."""

import math
from dataclasses import dataclass, field

from seav_cli.core.records import Json


@dataclass(frozen=True)
class Figure:
    """A number with an optional interval. It is a fraction, shown as a percentage unless `style` differs."""

    value: float
    low: float | None = None
    high: float | None = None
    style: str = "percent"
    attempts: int | None = None

    def __str__(self) -> str:
        parts = [self._show(self.value)]
        if self.low is not None and self.high is not None:
            parts.append(f"[{self._show(self.low)},{self._show(self.high)}]")
        return " ".join(parts if self.attempts is None else [*parts, f"n={self.attempts}"])

    def _show(self, number: float) -> str:
        return f"{100 * number:.1f}" if self.style == "percent" else format(number, self.style)


Cell = str | int | Figure | None


def figure(estimate: Json | None, style: str = "percent") -> Figure | None:
    return None if estimate is None else Figure(estimate["value"], estimate["low"], estimate["high"], style)


def dollar_figure(cost: float, places: int = 4) -> Figure:
    """A cost that is too small for these places gets two digits, so that it never reads as free."""
    if 0 < cost < 10**-places:
        places = 1 - math.floor(math.log10(cost))
    return Figure(cost, style=f".{places}f")


def cell_text(cell: Cell) -> str:
    return "n/a" if cell is None else str(cell)


@dataclass
class Table:
    slug: str
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    keys: int = 1
    """How many leading columns name the row."""

    def text_columns(self) -> set[int]:
        """The positions of the columns to align left."""
        worded = {position for row in self.rows for position, cell in enumerate(row) if isinstance(cell, str) and cell}
        return worded | set(range(self.keys))
