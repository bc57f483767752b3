"""What all HTTP back ends share: connections, and turning a bad exchange into a Failure."""

import ipaddress
import ssl
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

import httpx
import orjson

from seav_cli import __version__
from seav_cli.core.calls import Reply
from seav_cli.core.concurrency import without_idle_turns
from seav_cli.core.errors import Cause, Failure, Retry, Unscored
from seav_cli.core.records import Json
from seav_cli.core.services import ServiceOptions
from seav_cli.providers.outcomes import classify
from seav_cli.providers.secrets import scrub_body, scrub_message

S = TypeVar("S", bound=ServiceOptions)
R = TypeVar("R")


@dataclass(frozen=True, slots=True)
class HttpCall:
    """A POST of `body`, or a GET with `params`."""

    path: str
    body: Json | None = None
    params: dict[str, str | int] | None = None


class HttpBackend(ABC, Generic[S, R]):
    key_header = "authorization"

    def __init__(self, options: S, key: str | None) -> None:
        self.options = options
        self.key = key
        # One client for each call in flight: a shared pool spends ten times the CPU at 64 connections.
        self._idle: list[httpx.AsyncClient] = []

    @abstractmethod
    def encode(self, request: R) -> HttpCall: ...

    @abstractmethod
    def decode(self, body: Json) -> Reply: ...

    def headers(self) -> dict[str, str]:
        scheme = "Bearer " if self.key_header == "authorization" else ""
        return {self.key_header: f"{scheme}{self.key}"} if self.key else {}

    def classify(self, status: int, headers: Mapping[str, str], body: Any) -> Failure:
        return classify(status, headers, body)

    async def send(self, request: R) -> Reply:
        response = await without_idle_turns(self._exchange(self.encode(request)))
        content = scrub_body(response.content)
        response.stream = httpx.ByteStream(b"")  # breaks a reference cycle, whose collection would stall every call
        try:
            body = orjson.loads(content)
        except orjson.JSONDecodeError:
            body = content.decode(errors="replace")
        if response.status_code != 200 or (isinstance(body, dict) and body.get("error")):
            raise self.classify(response.status_code, response.headers, body)
        if not isinstance(body, dict):
            raise Retry(Cause.PROVIDER_ERROR, "the reply is not a JSON object; check base_url")
        try:
            return self.decode(body)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise Unscored(Cause.PROVIDER_ERROR, "the reply does not follow the provider's format") from error

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    async def _exchange(self, call: HttpCall) -> httpx.Response:
        client = self._idle.pop() if self._idle else self._connect()
        url = _parsed(f"{self.options.base_url}{call.path}")
        try:
            if call.body is None:
                return await client.get(url, params=call.params)
            content = orjson.dumps(_overlaid(call.body, self.options.extra_body))
            return await client.send(httpx.Request("POST", url, headers=client.headers, content=content))
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Retry(Cause.UNREACHABLE, f"cannot connect to {self.options.base_url} ({error})") from None
        except httpx.TimeoutException:
            raise Retry(Cause.TIMEOUT, f"no reply within {self.options.timeout:g} s") from None
        except httpx.HTTPError as error:
            raise Retry(Cause.PROVIDER_ERROR, scrub_message(f"the connection failed ({error!r})")) from None
        finally:
            self._idle.append(client)

    def _connect(self) -> httpx.AsyncClient:
        headers = {"content-type": "application/json", "user-agent": f"seav/{__version__}"} | self.headers()
        return httpx.AsyncClient(
            headers=headers,
            timeout=self.options.timeout,
            verify=_ssl_context(),
            trust_env=not _is_loopback(httpx.URL(self.options.base_url or "").host),
        )


def token_count(value: object) -> int | None:
    return value if isinstance(value, int) and value >= 0 else None


def _overlaid(body: Json, extra: Json) -> Json:
    merged = dict(body)
    for key, value in extra.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(body.get(key), dict):
            merged[key] = _overlaid(body[key], value)
        else:
            merged[key] = value
    return merged


@cache
def _parsed(url: str) -> httpx.URL:
    return httpx.URL(url)


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _is_loopback(host: str) -> bool:
    """A proxy from the environment must not get what was meant for this machine."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
