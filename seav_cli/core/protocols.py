"""What a method needs from the outside world."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol

from seav_cli.core.calls import Findings, Reply
from seav_cli.core.questions import A, Question
from seav_cli.core.records import Json, Row, Verdict


class Judge(Protocol):
    async def ask(self, question: Question[A]) -> A:
        """Return a checked answer, or raise a Failure."""


class Search(Protocol):
    async def search(self, query: str, node: str) -> Findings | None:
        """Return None when no search is configured. An outage raises, and is never an empty result."""


@dataclass(frozen=True, slots=True)
class Tools:
    judge: Judge
    search: Search
    record: Callable[[str, Json], None]
    """Logs the outcome of the named node."""


Grader = Callable[[Row, Tools], Awaitable[Verdict]]


class Backend(Protocol):
    """One provider's side of a call. It neither retries nor remembers."""

    async def send(self, request: Any) -> Reply:
        """Raise a Failure if there is no reply at all."""

    async def close(self) -> None: ...
