"""The one switch that ends a run."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from seav_cli.core.errors import Cause, StopRun


class Stopper:
    def __init__(self) -> None:
        self.reason: StopRun | None = None
        self._event = asyncio.Event()
        self._on_interrupt: Callable[[StopRun], object] | None = None

    def interrupt(self, reason: StopRun | None = None) -> bool:
        """Ask the run to stop, from any thread or a signal handler. False if it is not grading at this moment."""
        handle, reason = self._on_interrupt, reason or StopRun(Cause.INTERRUPTED, "interrupted by the caller.")
        if handle:
            handle(reason)
        else:
            self.reason = self.reason or reason
        return handle is not None

    @contextmanager
    def handled_by(self, handle: Callable[[StopRun], object]) -> Iterator[None]:
        self._on_interrupt = handle
        try:
            yield
        finally:
            self._on_interrupt = None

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
