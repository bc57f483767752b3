"""Calls in flight. Identical ones are one, and a caller that is cancelled leaves the others alone."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from seav_cli.core.errors import Cause, StopRun
from seav_cli.core.records import Json


@dataclass
class _Flight:
    task: asyncio.Task[None]
    callers: list[asyncio.Future[Json]] = field(default_factory=list)
    is_sending: bool = False


class Flights:
    def __init__(self) -> None:
        self._flights: dict[str, _Flight] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._flights

    async def join(self, key: str, ask: Callable[[], Awaitable[Json]]) -> Json:
        """`ask` runs as a task of its own, unless the same call is on its way."""
        if key not in self._flights:
            self._flights[key] = _Flight(asyncio.create_task(self._fly(key, ask)))
        flight, outcome = self._flights[key], asyncio.get_running_loop().create_future()
        flight.callers.append(outcome)
        try:
            value: Json = await outcome
        finally:
            flight.callers.remove(outcome)
            # A request that has been sent is paid for, so its reply is still awaited and stored.
            if not flight.callers and not flight.is_sending and self._flights.get(key) is flight:
                self._flights.pop(key).task.cancel()
        return value

    @contextmanager
    def sending(self, key: str) -> Iterator[None]:
        flight = self._flights[key]
        if not flight.callers:
            raise asyncio.CancelledError  # nobody wants a further attempt
        flight.is_sending = True
        try:
            yield
        finally:
            flight.is_sending = False

    async def end(self, grace: float) -> None:
        if tasks := [flight.task for flight in self._flights.values()]:
            await asyncio.wait(tasks, timeout=grace)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _fly(self, key: str, ask: Callable[[], Awaitable[Json]]) -> None:
        flight, value = self._flights[key], {}
        failure: Exception | None = StopRun(Cause.INTERRUPTED, "the call was given up.")
        try:
            value, failure = await ask(), None
        except Exception as error:
            failure = error
        finally:
            if self._flights.get(key) is flight:
                del self._flights[key]
            for caller in flight.callers:
                with suppress(asyncio.InvalidStateError):  # it has just been cancelled
                    caller.set_exception(failure) if failure else caller.set_result(value)
