"""Gathers the model inputs of all rows in flight, and runs them off the event loop."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor
from typing import Generic, TypeVar

In = TypeVar("In", bound=Hashable)
Out = TypeVar("Out")


class Batcher(Generic[In, Out]):
    def __init__(self, compute: Callable[[Sequence[In]], list[Out]], executor: Executor) -> None:
        self._compute = compute
        self._executor = executor
        self._waiting: list[tuple[Sequence[In], asyncio.Future[list[Out]]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def __call__(self, inputs: Sequence[In]) -> list[Out]:
        if not inputs:
            return []
        future: asyncio.Future[list[Out]] = asyncio.get_running_loop().create_future()
        self._waiting.append((inputs, future))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            distinct = list(dict.fromkeys(item for inputs, _ in batch for item in inputs))
            try:
                outputs = await asyncio.get_running_loop().run_in_executor(self._executor, self._compute, distinct)
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
                continue
            output_of = dict(zip(distinct, outputs, strict=True))
            for inputs, future in batch:
                if not future.done():
                    future.set_result([output_of[item] for item in inputs])
