"""A table that does not know its output format."""

from dataclasses import dataclass, field

from seav_cli.core.records import Json


@dataclass(frozen=True)
class Figure:
    """A number with an optional interval. It is a fraction, shown as a percentage unless `style` differs."""

    value: float
    low: float | None = None
    high: float | None = None
    style: str = "percent"

    def __str__(self) -> str:
        if self.low is None or self.high is None:
            return self._show(self.value)
        return f"{self._show(self.value)} [{self._show(self.low)},{self._show(self.high)}]"

    def _show(self, number: float) -> str:
        return f"{100 * number:.1f}" if self.style == "percent" else format(number, self.style)


Cell = str | int | Figure | None


def figure(estimate: Json | None, style: str = "percent") -> Figure | None:
    return None if estimate is None else Figure(estimate["value"], estimate["low"], estimate["high"], style)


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
