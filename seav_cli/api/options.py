"""The options that every public call takes."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike, fspath
from typing import Any, TypedDict

from seav_cli.config.layers import Entry, entry_of_flag
from seav_cli.config.loading import load_settings
from seav_cli.config.settings import Settings
from seav_cli.core.errors import InputError
from seav_cli.core.text import nearest

Location = str | PathLike[str]


class Options(TypedDict, total=False):
    config: Location | Sequence[Location] | None
    """Shipped configs by name, or YAML files, applied in order."""
    judge: str | None
    """PROVIDER/MODEL."""
    overrides: Mapping[str, Any] | None
    """Config keys with dots, as --set takes them."""


def settings_of(options: Options) -> Settings:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        closest = nearest(unknown[0], Options.__optional_keys__)
        raise InputError(f"No option '{unknown[0]}'. Did you mean '{closest}'? Any config key goes into overrides.")
    config, judge, overrides = options.get("config") or (), options.get("judge"), options.get("overrides") or {}
    configs = config if isinstance(config, list | tuple) else [config]
    if not all(isinstance(each, str | PathLike) for each in configs) or not isinstance(overrides, Mapping):
        raise InputError("config takes a name, a path or a list of them, and overrides a dict of config keys.")
    entries = [] if judge is None else [entry_of_flag("judge", judge, "judge")]
    return load_settings(map(fspath, configs), [*entries, *_entries(overrides, "")])


def _entries(values: Mapping[str, Any], prefix: str) -> Iterator[Entry]:
    for key, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from _entries(value, f"{prefix}{key}.")
        else:
            yield entry_of_flag(f"{prefix}{key}", fspath(value) if isinstance(value, PathLike) else value, "overrides")
