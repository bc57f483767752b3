"""What the first release shipped, which its run folders did not record."""

from functools import cache
from pathlib import Path

import orjson

from seav_cli.core.records import Json


@cache
def first_release() -> Json:
    """What commit b0a9263 shipped. It is a record of the past, so no later release edits it."""
    record: Json = orjson.loads(Path(__file__).with_name("first_release.json").read_bytes())
    return record
