"""The one switch that ends a run, and the signals that throw it."""

import asyncio
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from seav_cli.core.errors import Cause, StopRun

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def interrupted_by(number: int) -> StopRun:
    return StopRun(Cause.INTERRUPTED, f"interrupted by {signal.Signals(number).name}.")


@contextmanager
def keeping_signal_handlers() -> Iterator[None]:
    """An event loop that handled a signal leaves the default handler behind, not the one that it found."""
    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in STOP_SIGNALS if is_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def on_stop_signals(handle: Callable[[StopRun], None]) -> Iterator[None]:
    with keeping_signal_handlers():
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                signal.signal(number, lambda number, _: handle(interrupted_by(number)))
        yield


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
