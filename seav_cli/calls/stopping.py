"""The one switch that ends a run, and the signals that throw it."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from seav_cli.core.errors import Cause, StopRun

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def on_stop_signals(handle: Callable[[StopRun], object]) -> Iterator[None]:
    """Only the main thread gets signals, so in a Dask worker's task this does nothing."""

    def on_signal(number: int, _frame: object) -> None:
        handle(StopRun(Cause.INTERRUPTED, f"interrupted by {signal.Signals(number).name}."))

    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, on_signal) for number in _STOP_SIGNALS if is_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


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
