"""Runs a coroutine to its end for a caller who does not await, also one inside a running loop, as in a notebook."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def blocking(work: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    if not _is_in_a_loop():
        return _complete(loop, task)
    with ThreadPoolExecutor(1, thread_name_prefix="seav") as thread:
        try:
            return thread.submit(_complete, loop, task).result()
        except KeyboardInterrupt:
            with suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(task.cancel)
            raise


def _complete(loop: asyncio.AbstractEventLoop, task: asyncio.Task[T]) -> T:
    # The runner cleans up. Its own `run` is avoided, because that installs a handler for SIGINT.
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.get_loop().run_until_complete(task)


def _is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
