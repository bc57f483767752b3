import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar

from seav_cli.core.errors import Failure, StopRun

T = TypeVar("T")


async def side_by_side(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but a failure waits for the others, whose replies are already paid for."""
    outcomes = await asyncio.gather(*work, return_exceptions=True)
    errors = [outcome for outcome in outcomes if isinstance(outcome, BaseException)]
    if errors:
        # A bug must not hide behind an ordinary failure, nor a stop behind one bad row.
        raise min(errors, key=lambda error: (isinstance(error, Failure), not isinstance(error, StopRun)))
    return [outcome for outcome in outcomes if not isinstance(outcome, BaseException)]
