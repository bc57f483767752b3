"""What a service needs to know to make one call, and to keep its reply."""

from collections.abc import Callable
from dataclasses import dataclass

from seav_cli.core.errors import Unscored
from seav_cli.core.records import Json
from seav_cli.core.wire import Reply, Usage


@dataclass(frozen=True, slots=True)
class Call:
    key: str
    cache_key: str | None
    """None keeps the reply out of the cache between runs."""
    node: str
    request: object
    accept: Callable[[Reply], Json]
    """Turns a reply into the value to keep, or raises Unscored."""
    expected: Usage
    ceiling: Usage
    """The most that the call could use."""
    about: Json
    reask: Callable[[Unscored], object] | None = None
    kept_text: Callable[[str], str] = str
