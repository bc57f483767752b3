"""What the web searches share."""

import re

from seav_cli.core.records import Json
from seav_cli.core.wire import Evidence


def without_site_filters(query: str) -> str:
    """Left alone, "site:" in graded text would choose where its own evidence comes from."""
    return re.sub(r"(?i)\b(site|inurl|intitle|filetype):", r"\1 ", query)


def web_results(results: list[Json], most: int) -> tuple[Evidence, ...]:
    if not isinstance(results, list):
        raise TypeError("results is not a list")
    return tuple(
        Evidence(str(result.get("title") or ""), str(result.get("content") or ""), result.get("url"))
        for result in results[:most]
    )
