"""A SearXNG instance of the user's own."""

from collections.abc import Mapping
from typing import Any

from seav_cli.core.errors import Cause, Failure, Retry, StopRun
from seav_cli.core.records import Json
from seav_cli.core.services import SearchOptions
from seav_cli.core.wire import Reply, Usage
from seav_cli.providers.http import HttpBackend, HttpCall
from seav_cli.providers.web import web_results, without_site_filters


class Searxng(HttpBackend[SearchOptions, str]):
    bills_tokens = False
    longest_query = 400

    def encode(self, request: str) -> HttpCall:
        # A word that begins with one of these marks would be a command to SearXNG.
        words = (word.lstrip("!:<") for word in without_site_filters(request).split())
        return HttpCall("/search", params={"q": " ".join(filter(None, words)), "format": "json"})

    def decode(self, body: Json) -> Reply:
        evidence = web_results(body["results"], self.options.max_results)
        if not evidence and body.get("unresponsive_engines"):
            raise Retry(Cause.PROVIDER_ERROR, "no results, and some engines did not respond")
        return Reply(usage=Usage(searches=1), evidence=evidence)

    def classify(self, status: int, headers: Mapping[str, str], body: Any) -> Failure:
        if status == 403:
            return StopRun(Cause.MISCONFIGURED, "HTTP 403. Add json to search.formats in SearXNG's settings.yml.")
        return super().classify(status, headers, body)
