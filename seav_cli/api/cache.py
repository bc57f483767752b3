"""The replies that are kept across runs."""

import time

from seav_cli.config.settings import Settings
from seav_cli.core.durations import to_seconds
from seav_cli.core.records import Json
from seav_cli.store.cache import cache_dir, clear_cache, describe_cache


def describe(settings: Settings) -> Json:
    return describe_cache(cache_dir(settings.cache.dir))


def clear(settings: Settings, only_expired: bool) -> None:
    before = time.time() - to_seconds(settings.cache.max_age) if only_expired else None
    clear_cache(cache_dir(settings.cache.dir), before)
