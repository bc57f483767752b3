"""The path of every call: reuse, limits, budget, retries, and the log."""

import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from seav_cli.calls.budget import Budget
from seav_cli.calls.call import Call
from seav_cli.calls.flights import Flights
from seav_cli.calls.limits import Pacer, Slots
from seav_cli.calls.pricing import Pricer
from seav_cli.calls.stopping import Stopper
from seav_cli.core.errors import Cause, Failure, Retry, StopRun, Unscored
from seav_cli.core.protocols import Backend
from seav_cli.core.records import Json, Trace
from seav_cli.core.services import ServiceOptions
from seav_cli.core.wire import Reply, Usage
from seav_cli.store.replies import ReplyStore
from seav_cli.store.usage import Tally

_LONGEST_BACKOFF = 30.0
_THROTTLED_PATIENCE = 2  # being told to slow down is no fault, so it earns more attempts
_UNREACHABLE_CALLS = 8


@dataclass
class Shared:
    """What all services of one process have in common."""

    replies: ReplyStore
    budget: Budget
    stopper: Stopper
    tally: Tally
    outlasts_outages: bool = False
    """A run stops when a server is gone, and is resumed later. A Grader has no such second chance."""


class Service:
    def __init__(
        self, options: ServiceOptions, backend: Backend, pricer: Pricer, slots: Slots, pacer: Pacer, shared: Shared
    ) -> None:
        self.options = options
        self.backend = backend
        self._pricer = pricer
        self._slots = slots
        self._pacer = pacer
        self._shared = shared
        self._flights = Flights()
        self._unreachable_streak = 0

    async def call(self, call: Call, trace: Trace) -> Json:
        replies = self._shared.replies
        if replies.is_closed:
            self._shared.stopper.check()
        if (value := replies.from_run(call.key)) is not None:
            return value
        if call.key not in self._flights and (stored := replies.from_cache(call.cache_key)):
            found = {"value": stored.value, "answered": stored.time, "model_version": stored.model_version}
            self._log(call, trace, {"status": "cached"} | found)
            return stored.value
        return await self._flights.join(call.key, partial(self._ask_and_reask, call, trace))

    async def close(self, grace: float) -> None:
        await self._flights.end(grace)
        await self.backend.close()

    async def _ask_and_reask(self, call: Call, trace: Trace) -> Json:
        try:
            return await self._with_retries(call, call.request, trace)
        except Unscored as failure:
            # A refusal or a filter is recorded, never argued with.
            if call.reask is None or failure.cause not in (Cause.INVALID_REPLY, Cause.EMPTY_REPLY):
                raise
            request = call.reask(failure)
        return await self._with_retries(call, request, trace)

    async def _with_retries(self, call: Call, request: object, trace: Trace) -> Json:
        # tenacity comes in only after a failure: the garbage that it leaves would stall the calls that go well.
        attempt = partial(self._attempt, call, request, trace)
        try:
            value = await attempt()
        except Retry as first:
            value = await self._retry(attempt, first)
        self._unreachable_streak = 0
        return value

    async def _retry(self, attempt: Callable[[], Awaitable[Json]], first: Retry) -> Json:
        retrying = AsyncRetrying(
            sleep=self._shared.stopper.sleep,
            retry=retry_if_exception_type(Retry),
            stop=self._is_out_of_attempts,
            wait=self._backoff,
            reraise=True,
        )
        replayed = [first]

        async def next_attempt() -> Json:
            if replayed:
                raise replayed.pop()
            return await attempt()

        try:
            return await retrying(next_attempt)
        except Retry as failure:
            message = f"{self.options.title}: {failure.message}"
            self._unreachable_streak += failure.cause == Cause.UNREACHABLE
            if self._unreachable_streak >= _UNREACHABLE_CALLS and not self._shared.outlasts_outages:
                self._shared.stopper.stop(StopRun(failure.cause, f"{message}. Check base_url and the server."))
            raise Unscored(failure.cause, message) from None

    def _is_out_of_attempts(self, state: RetryCallState) -> bool:
        failure = state.outcome.exception() if state.outcome else None
        throttled = isinstance(failure, Retry) and failure.cause == Cause.RATE_LIMITED
        return state.attempt_number >= self.options.max_attempts * (_THROTTLED_PATIENCE if throttled else 1)

    def _backoff(self, state: RetryCallState) -> float:
        failure = state.outcome.exception() if state.outcome else None
        # The pacer already holds every worker for the time that the provider named.
        doublings = 0 if isinstance(failure, Retry) and failure.wait else min(state.attempt_number - 1, 16)
        return min(_LONGEST_BACKOFF, self.options.retry_wait * 2.0**doublings) * random.uniform(0.5, 1)

    async def _attempt(self, call: Call, request: object, trace: Trace) -> Json:
        shared, title = self._shared, self.options.title
        shared.stopper.check()
        await self._slots.acquire(trace.priority)
        reserved, charged, started = 0.0, None, time.monotonic()
        try:
            shared.stopper.check()
            if shared.budget.cap is not None:
                reserved = await shared.budget.reserve(title, self._pricer.cost(call.ceiling) or 0.0)
            await self._pacer.wait(_tokens(call.expected), shared.stopper)
            shared.stopper.check()
            started = time.monotonic()
            reply = await self._send(call, request, trace)
            cost = self._pricer.cost(reply.usage)
            # A reply that does not state its size counts against the budget at its ceiling.
            charged = self._pricer.cost(call.ceiling) if cost is None else cost
            if reply.usage.input_tokens is not None:
                self._pacer.correct(_tokens(reply.usage) - _tokens(call.expected))
            bill = {"cost": cost, "charged": charged, "seconds": round(time.monotonic() - started, 4)}
            value = self._accept(call, reply, bill, trace)
            self._slots.grow()
            return value
        except Retry as failure:
            if failure.wait is not None:
                self._pacer.pause(failure.wait)
            if failure.cause in (Cause.RATE_LIMITED, Cause.TIMEOUT) or failure.wait is not None:
                self._slots.shrink(started)
            raise
        except StopRun as stop:
            is_ours = stop.cause in (Cause.BUDGET, Cause.STORAGE)
            shared.stopper.stop(stop if is_ours else StopRun(stop.cause, f"{title}: {stop.message}"))
            raise
        finally:
            shared.budget.settle(title, reserved, charged)
            self._slots.release()

    async def _send(self, call: Call, request: object, trace: Trace) -> Reply:
        try:
            with self._flights.sending(call.key):
                return await self.backend.send(request)
        except Failure as failure:
            self._log(call, trace, {"status": "error", "cause": failure.cause, "message": failure.message})
            raise

    def _accept(self, call: Call, reply: Reply, bill: Json, trace: Trace) -> Json:
        usage = reply.usage
        fields = bill | {
            "model_version": reply.model_version,
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cached_tokens": usage.cached_tokens,
            "searches": usage.searches,
        }
        try:
            if reply.failure:
                raise reply.failure
            value = call.accept(reply)
        except Failure as failure:
            fields |= {"cause": failure.cause, "message": failure.message, "text": call.kept_text(reply.text)}
            self._log(call, trace, {"status": "rejected"} | fields)
            raise
        self._log(call, trace, {"status": "ok"} | fields | {"value": value}, call.cache_key)
        return value

    def _log(self, call: Call, trace: Trace, fields: Json, cache_key: str | None = None) -> None:
        fields = {"provider": self.options.title, "key": call.key} | call.about | fields
        self._shared.replies.log(trace, "call", call.node, fields, cache_key)
        self._shared.tally.add(fields)


def _tokens(usage: Usage) -> int:
    return (usage.input_tokens or 0) + (usage.output_tokens or 0)
