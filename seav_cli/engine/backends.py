"""Builds the back end that a preset's `wire` names."""

from pathlib import Path

from seav_cli.config.presets import Resolved
from seav_cli.core.protocols import Backend
from seav_cli.core.services import JudgeOptions, SearchOptions, ServiceOptions
from seav_cli.providers.corpus import CorpusSearch
from seav_cli.providers.openai import OpenAIChat
from seav_cli.providers.secrets import read_key
from seav_cli.providers.tavily import Tavily

_CHAT = {"openai": OpenAIChat}
_SEARCH = {"tavily": Tavily}


def key_of(service: Resolved[ServiceOptions]) -> str | None:
    return read_key(service.options.api_key_env, service.key_required, service.options.title)


def longest_query(search: Resolved[SearchOptions]) -> int | None:
    return getattr(_SEARCH.get(search.wire), "longest_query", None)


def build_backend(service: Resolved[ServiceOptions], index_dir: Path) -> Backend:
    options = service.options
    if isinstance(options, JudgeOptions):
        if service.wire == "embedded":
            from seav_cli.providers.embedded.judge import EmbeddedJudge  # brings in numpy

            return EmbeddedJudge(options)
        return _CHAT[service.wire](options, key_of(service))
    assert isinstance(options, SearchOptions)
    if service.wire == "corpus":
        return CorpusSearch(Path(options.corpus or ""), index_dir, options.max_results)
    return _SEARCH[service.wire](options, key_of(service))
