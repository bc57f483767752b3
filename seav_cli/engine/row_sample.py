"""The rows that an estimate walks through."""

import heapq

from seav_cli.core.records import Row

SIZE = 1000


class RowSample:
    """Keeps the distinct rows with the highest hashes. Equal rows share all their calls, so they count once."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._kept: list[tuple[int, Row]] = []

    def offer(self, row: Row) -> None:
        if (key := int(row.content_hash[:15], 16)) not in self._seen:
            self._seen.add(key)
            (heapq.heappush if len(self._kept) < SIZE else heapq.heappushpop)(self._kept, (key, row))

    def rows(self) -> list[Row]:
        return [row for _, row in self._kept]

    @property
    def weight(self) -> float:
        """How many distinct rows each kept one stands for."""
        return len(self._seen) / len(self._kept) if self._kept else 1.0
