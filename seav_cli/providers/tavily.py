"""Tavily's web search."""

from seav_cli.core.records import Json
from seav_cli.core.services import SearchOptions
from seav_cli.core.wire import Reply, Usage
from seav_cli.providers.http import HttpBackend, HttpCall
from seav_cli.providers.web import web_results, without_site_filters


class Tavily(HttpBackend[SearchOptions, str]):
    bills_tokens = False
    longest_query = 400

    def encode(self, request: str) -> HttpCall:
        query = without_site_filters(request)
        return HttpCall("/search", {"query": query, "max_results": self.options.max_results, "search_depth": "basic"})

    def decode(self, body: Json) -> Reply:
        return Reply(usage=Usage(searches=1), evidence=web_results(body["results"], self.options.max_results))
