"""The one switch that ends a run."""

import asyncio
from contextlib import suppress

from seav_cli.core.errors import StopRun


class Stopper:
    def __init__(self) -> None:
        self.reason: StopRun | None = None
        self._event = asyncio.Event()

    def stop(self, reason: StopRun) -> None:
        self.reason = self.reason or reason
        self._event.set()

    def check(self) -> None:
        if self.reason:
            raise StopRun(self.reason.cause, self.reason.message)

    async def sleep(self, seconds: float) -> None:
        """Sleep, unless or until the run stops."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()
        self.check()
