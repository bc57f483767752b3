"""Builds the back end that a preset's `wire` names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from seav_cli.config.bundled import load_prompts
from seav_cli.config.presets import Resolved
from seav_cli.config.settings import Settings
from seav_cli.core.protocols import Backend
from seav_cli.core.services import JudgeOptions, SearchOptions, ServiceOptions
from seav_cli.providers.anthropic import AnthropicChat
from seav_cli.providers.bedrock import BedrockChat
from seav_cli.providers.corpus import CorpusSearch
from seav_cli.providers.gemini import GeminiChat, GeminiSearch
from seav_cli.providers.moderation import OpenAIModeration
from seav_cli.providers.openai import OpenAIChat
from seav_cli.providers.searxng import Searxng
from seav_cli.providers.secrets import read_key
from seav_cli.providers.tavily import Tavily
from seav_cli.providers.wikipedia import Wikipedia
from seav_cli.store.cache import cache_dir

_HTTP_WIRES: dict[str, Callable[[Any, str | None], Backend]] = {
    "openai": OpenAIChat,
    "gemini": GeminiChat,
    "anthropic": AnthropicChat,
    "bedrock": BedrockChat,
    "tavily": Tavily,
    "wikipedia": Wikipedia,
    "searxng": Searxng,
    "moderation": OpenAIModeration,
}


def longest_query(search: Resolved[SearchOptions]) -> int | None:
    return getattr(_HTTP_WIRES.get(search.wire), "longest_query", None)


def build_backend(service: Resolved[ServiceOptions], settings: Settings) -> Backend:
    options = service.options
    if isinstance(options, JudgeOptions) and service.wire == "embedded":
        from seav_cli.embedded.judge import EmbeddedJudge  # brings in numpy

        verifies = settings.judge_for("steps").provider == options.provider and settings.method.policy == "validity"
        return EmbeddedJudge(options, verifies and not settings.analysis and settings.search.provider != "none")
    if isinstance(options, SearchOptions) and service.wire == "corpus":
        return CorpusSearch(Path(options.corpus or ""), cache_dir(settings.cache.dir), options.max_results)
    key = read_key(options.api_key_env, service.key_required, options.title)
    if isinstance(options, SearchOptions) and service.wire == "gemini":
        return GeminiSearch(options, key, load_prompts(settings.prompts_dir)["grounded_search"])
    return _HTTP_WIRES[service.wire](options, key)
