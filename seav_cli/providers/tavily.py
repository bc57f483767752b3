"""Tavily's web search."""

from seav_cli.core.calls import Evidence, Reply, Usage
from seav_cli.core.records import Json
from seav_cli.core.services import SearchOptions
from seav_cli.providers.http import HttpBackend, HttpCall


class Tavily(HttpBackend[SearchOptions, str]):
    longest_query = 400

    def encode(self, request: str) -> HttpCall:
        # Left alone, "site:" in graded text would choose where its own evidence comes from.
        query = " ".join(word.replace(":", " ") if "site:" in word.lower() else word for word in request.split())
        body = {"query": query, "max_results": self.options.max_results, "search_depth": "basic"}
        return HttpCall("/search", body)

    def decode(self, body: Json) -> Reply:
        return Reply(usage=Usage(searches=1), evidence=web_results(body["results"], self.options.max_results))


def web_results(results: list[Json], most: int) -> tuple[Evidence, ...]:
    if not isinstance(results, list):
        raise TypeError("results is not a list")
    return tuple(
        Evidence(str(result.get("title") or ""), str(result.get("content") or ""), result.get("url"))
        for result in results[:most]
    )
