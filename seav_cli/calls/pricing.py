"""What a call costs. Unknown is None, never zero."""

import time
from collections.abc import Callable
from functools import lru_cache
from math import isclose

from seav_cli.calls.traits import provider_of
from seav_cli.config.presets import Resolved
from seav_cli.core.services import JudgeOptions, ServiceOptions
from seav_cli.core.wire import Usage

TokenPrice = Callable[[int, int, int], float]


class Pricer:
    """The config's price comes first, then the preset's, then the genai-prices catalogue."""

    def __init__(self, service: Resolved[ServiceOptions]) -> None:
        options = service.options
        self.bills_tokens = provider_of(service).bills_tokens
        self.bills_searches = options.grounding if isinstance(options, JudgeOptions) else True
        self._per_search = options.price.search
        self._tokens = _token_price(service) if self.bills_tokens else None

    def missing(self) -> list[str]:
        """The keys under `price` that the user would have to set."""
        tokens = ["input", "output"] if self.bills_tokens and self._tokens is None else []
        return tokens + (["search"] if self.bills_searches and self._per_search is None else [])

    def cost(self, usage: Usage) -> float | None:
        if usage.searches and self._per_search is None:
            return None
        cost = usage.searches * (self._per_search or 0.0)
        if not self.bills_tokens:
            return cost
        if self._tokens is None:
            return None
        if usage.input_tokens is None or usage.output_tokens is None:
            is_free = self._tokens(1000, 1000, 0) == 0
            return cost if is_free else None
        cached = min(usage.cached_tokens, usage.input_tokens)
        return cost + self._tokens(usage.input_tokens, usage.output_tokens, cached)


def _token_price(service: Resolved[ServiceOptions]) -> TokenPrice | None:
    per_input, per_output = service.options.price.input, service.options.price.output
    if per_input is not None and per_output is not None:
        return lambda read, written, _: (read * per_input + written * per_output) / 1e6
    if service.price_list is None or per_input is not None or per_output is not None:
        return None
    import genai_prices  # slow to import

    try:
        sample = genai_prices.Usage(input_tokens=1, output_tokens=1)
        listed = genai_prices.calc_price(sample, service.options.model or "", provider_id=service.price_list)
    except LookupError:
        return None

    def listed_price(read: int, written: int, cached: int) -> float:
        usage = genai_prices.Usage(input_tokens=read, output_tokens=written, cache_read_tokens=cached)
        return float(listed.model.calc_price(usage, listed.provider).total_price)

    @lru_cache(maxsize=1)
    def price_in(minute: int) -> TokenPrice:  # some prices change with the time of day
        return _flat_if_possible(listed_price)

    return (lambda *tokens: price_in(int(time.time() // 60))(*tokens)) if listed.total_price else None


def _flat_if_possible(price: TokenPrice) -> TokenPrice:
    """The catalogue's own arithmetic takes a tenth of a call's CPU, and only tiered prices need it."""
    per_input, per_output, per_cached = price(1, 0, 0), price(0, 1, 0), price(1, 0, 1)

    def flat(read: int, written: int, cached: int) -> float:
        return (read - cached) * per_input + written * per_output + cached * per_cached

    past_every_tier = 30_000_000, 20_000_000, 10_000_000
    return flat if isclose(flat(*past_every_tier), price(*past_every_tier)) else price
