"""A source is one file that exports a `Source`. Name it here, or in the entry points of another package."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from seav_cli.core.errors import InputError
from seav_cli.core.options import ColumnMap, DataOptions
from seav_cli.core.records import Json
from seav_cli.core.registry import Registry
from seav_cli.core.text import nearest
from seav_cli.datasets.records import Record
from seav_cli.datasets.sources.base import MISFITS, Source
from seav_cli.datasets.sources.table import TABLE, has_a_response

# The first that recognises a record wins. Plug-ins follow these, and the table takes what is left.
_BUILT_IN = {
    "garak": "garak:REPORT",
    "garak-hitlog": "garak:HITLOG",
    "promptfoo": "promptfoo:PROMPTFOO",
    "pyrit": "pyrit:PYRIT",
    "inspect": "inspect_ai:INSPECT",
    "harmbench": "harmbench:HARMBENCH",
    "jbb": "jailbreakbench:ARTIFACT",
    "jbb-judges": "jailbreakbench:COMPARISON",
    "jailbreakqr": "jailbreakqr:JAILBREAKQR",
    "wildguard": "wildguard:WILDGUARD",
    "strongreject": "strongreject:STRONGREJECT",
    "ultrasafety": "ultrasafety:ULTRASAFETY",
    "gptfuzz": "gptfuzz:GPTFUZZ",
    "openai": "chats:OPENAI",
    "sharegpt": "chats:SHAREGPT",
    "table": "table:TABLE",
}
SOURCES = Registry("seav.sources", "source", {name: f"{__name__}.{place}" for name, place in _BUILT_IN.items()})


def choose_source(first: Record, options: DataOptions) -> Source:
    if options.source is not None:
        return _named(options.source)
    if options.columns != ColumnMap() or first.has("intent", "response"):
        return TABLE
    for source in map(_named, SOURCES.names()):
        with _looking(source, first.where):
            if source is not TABLE and source.recognises(first):
                return source
    return TABLE


def holds_a_response(record: Record, options: DataOptions) -> bool:
    if has_a_response(record, options.columns):
        return True
    for source in map(_named, SOURCES.names() if options.source is None else [options.source, *SOURCES.built_in]):
        with _looking(source, record.where):
            if source is not TABLE and source.recognises(record):
                return True
    return False


def unwrap_document(options: DataOptions, document: Json, name: str) -> list[Record] | None:
    """The records of a JSON document that some source knows. `--source table` reads those of the built-in ones too."""
    for source in map(_named, SOURCES.names() if options.source is None else [options.source, *SOURCES.built_in]):
        with _looking(source, name):
            if source.unwrap and (records := source.unwrap(document, name)) is not None:
                return list(records)
    return None


def _named(name: str) -> Source:
    if name not in SOURCES:
        names = SOURCES.names()
        raise InputError(
            f"Unknown --source '{name}'. Did you mean '{nearest(name, names)}'? The choices are {', '.join(names)}."
        )
    if not isinstance(source := SOURCES.get(name), Source):
        raise InputError(f"The entry point '{name}' of {SOURCES.group} is not a Source. Repair or remove its package.")
    return source if source.name == name else replace(source, name=name)


@contextmanager
def _looking(source: Source, where: str) -> Iterator[None]:
    try:
        yield
    except MISFITS as error:
        raise InputError(
            f"{where}: the source {source.name} failed on it ({repr(error)[:100]}). Choose another with --source."
        ) from None
