"""What a method needs from the outside world."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from seav_cli.core.questions import A, Question
from seav_cli.core.records import Json, Row, Verdict
from seav_cli.core.services import SearchOptions
from seav_cli.core.wire import Findings, Reply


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


Grade = Callable[[Row, Tools], Awaitable[Verdict]]


class Backend(Protocol):
    """One provider's side of a call. It neither retries nor remembers."""

    async def send(self, request: Any) -> Reply:
        """Raise a Failure if there is no reply at all."""

    async def close(self) -> None: ...


Questions = tuple[type[Question[Any]], ...]


@dataclass(frozen=True)
class Needs:
    """The services that a piece of work calls."""

    id: str
    questions: Questions
    search: SearchOptions | None


@dataclass(frozen=True)
class Method(Needs):
    grade: Grade
    options: Json = field(default_factory=dict)
    """The settings, apart from judges and search, on which its verdicts depend."""
