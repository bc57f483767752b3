"""A cap on what a run spends, counting the calls in flight."""

import asyncio
import math

from seav_cli.core.errors import Cause, StopRun


class Budget:
    """Each call reserves the most that it could cost, and starts only while the cap is not spoken for.

    So only the last call to start can cross the cap. With `strict`, not even that one does.
    """

    def __init__(self, cap: float | None, spent: float = 0.0, strict: bool = False) -> None:
        self.cap = cap
        self.spent = spent
        self._strict = strict
        self._reserved: list[float] = []
        self._dearest: dict[str, float] = {}
        self._queue = asyncio.Lock()
        self._settled = asyncio.Event()

    async def reserve(self, service: str, ceiling: float) -> float:
        if self.cap is None or ceiling == 0:
            return 0.0
        async with self._queue:
            while True:
                amount = max(ceiling, self._dearest.get(service, 0.0))
                if self.spent + sum(self._reserved) + (amount if self._strict else 0) < self.cap:
                    break
                if not self._reserved:
                    raise StopRun(Cause.BUDGET, f"the budget of ${self.cap:.6g} is spent. Raise --budget.")
                self._settled.clear()
                await self._settled.wait()
        # A service's first call goes alone, in case it bills more than we think possible.
        self._reserved.append(amount if service in self._dearest else math.inf)
        return self._reserved[-1]

    def settle(self, service: str, reserved: float, cost: float | None) -> None:
        """`cost` is None when nothing was billed."""
        if cost is not None:
            self.spent += cost
            self._dearest[service] = max(cost, self._dearest.get(service, 0.0))
        if reserved:
            self._reserved.remove(reserved)
            self._settled.set()
