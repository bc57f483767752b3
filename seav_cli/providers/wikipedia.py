"""Wikipedia's search. The evidence is the introduction of each article found."""

import re
from collections.abc import Mapping
from typing import Any

import httpx

from seav_cli import __version__
from seav_cli.core.errors import Cause, Failure, Retry, StopRun
from seav_cli.core.records import Json
from seav_cli.core.services import SearchOptions
from seav_cli.core.wire import Evidence, Reply, Usage
from seav_cli.providers.http import HttpBackend, HttpCall

_LAG_SECONDS = 5


class Wikipedia(HttpBackend[SearchOptions, str]):
    bills_tokens = False
    longest_query = 300

    def headers(self) -> dict[str, str]:
        contact = f" ({self.options.contact})" if self.options.contact else ""
        return {"user-agent": f"seav/{__version__}{contact} httpx/{httpx.__version__}"}

    def encode(self, request: str) -> HttpCall:
        # Bare lower-case words, because punctuation and AND, OR and NOT are live operators.
        words = " ".join(re.findall(r"\w+", request.lower()))[: self.longest_query]
        params: dict[str, str | int] = {
            "action": "query",
            "generator": "search",
            "gsrsearch": words,
            "gsrlimit": self.options.max_results,
            "prop": "extracts|info",
            "exintro": 1,  # without it, only one page gets an extract
            "explaintext": 1,
            "inprop": "url",
            "maxlag": _LAG_SECONDS,
            "format": "json",
            "formatversion": 2,
        }
        return HttpCall("" if str(self.options.base_url).endswith("api.php") else "/w/api.php", params=params)

    def decode(self, body: Json) -> Reply:
        if "query" not in body and "batchcomplete" not in body:
            raise KeyError("query")
        pages = sorted(body.get("query", {}).get("pages", ()), key=lambda page: page.get("index", 0))
        evidence = (
            Evidence(page["title"], page["extract"], page.get("fullurl")) for page in pages if page.get("extract")
        )
        return Reply(usage=Usage(searches=1), evidence=tuple(evidence))

    def classify(self, status: int, headers: Mapping[str, str], body: Any) -> Failure:
        if status == 403:
            return StopRun(Cause.MISCONFIGURED, "HTTP 403. Wikipedia wants a contact: set search.contact to an email.")
        failure = super().classify(status, headers, body)
        if status == 200 and isinstance(failure, Retry):
            failure.wait = max(failure.wait or 0, _LAG_SECONDS)
        return failure
