"""Hashes that are the same on every machine and in every release."""

import hashlib

import orjson


def digest(*parts: object) -> str:
    encoded = orjson.dumps(parts, option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(encoded).hexdigest()[:32]


def seed_from(*parts: object) -> int:
    return int(digest(*parts)[:16], 16)
