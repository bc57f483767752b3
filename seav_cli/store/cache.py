"""Answers kept across runs, in SQLite."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import orjson
import platformdirs
from filelock import FileLock

from seav_cli.core.errors import InputError
from seav_cli.core.files import make_private_dir
from seav_cli.core.records import Json

FORMAT_VERSION = 1
_FLUSH_SECONDS = 0.25
_log = logging.getLogger(__name__)


def cache_dir(configured: str | None) -> Path:
    return Path(configured or os.environ.get("SEAV_CACHE_DIR") or platformdirs.user_cache_dir("seav"))


@dataclass(frozen=True, slots=True)
class Stored:
    value: Json
    time: float
    model_version: str | None = None


class Cache:
    """A fault here costs money, never results: the cache warns, turns itself off, and the run goes on."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "cache.sqlite"
        self._database: sqlite3.Connection | None = None
        self._unwritten: list[tuple[str, float, str | None, bytes]] = []
        self._flushed = time.monotonic()
        try:
            make_private_dir(folder)
            self._database = _connect(self._path)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)

    def get(self, key: str, since: float) -> Stored | None:
        if self._database is None:
            return None
        try:
            query = "SELECT value, time, model_version FROM replies WHERE key = ? AND time >= ?"
            row = self._database.execute(query, (key, since)).fetchone()
            return Stored(orjson.loads(row[0]), row[1], row[2]) if row else None
        except (sqlite3.Error, orjson.JSONDecodeError) as error:
            self._give_up(error)
            return None

    def put(self, key: str, stored: Stored) -> None:
        # The run's log already holds the reply, so writes can wait for company.
        self._unwritten.append((key, stored.time, stored.model_version, orjson.dumps(stored.value)))
        if time.monotonic() - self._flushed > _FLUSH_SECONDS:
            self._flush()

    def close(self) -> None:
        self._flush()
        if self._database is not None:
            self._database.close()

    def _flush(self) -> None:
        rows, self._unwritten, self._flushed = self._unwritten, [], time.monotonic()
        if self._database is None or not rows:
            return
        try:
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", rows)
        except sqlite3.Error as error:
            self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        _log.warning("%s: %s. Going on without the cache; 'seav cache clear' resets it.", self._path, error)
        self._database = None


def _connect(path: Path) -> sqlite3.Connection:
    # Switching to WAL does not wait for other connections, so processes take turns here.
    with FileLock(path.with_suffix(".lock"), mode=0o600):
        path.touch(0o600)
        database = sqlite3.connect(path, timeout=30)
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            database.close()
            raise sqlite3.DatabaseError(f"written by a newer seav (format {version})")
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        if version == 0:
            database.executescript(
                "CREATE TABLE IF NOT EXISTS replies "
                "(key TEXT PRIMARY KEY, time REAL NOT NULL, model_version TEXT, value BLOB NOT NULL);"
                f"PRAGMA user_version = {FORMAT_VERSION};"
            )
    return database


@contextmanager
def _opened(folder: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(_connect(folder / "cache.sqlite")) as database:
            yield database
    except sqlite3.Error as error:
        raise InputError(f"{folder / 'cache.sqlite'}: {error}. 'seav cache clear' resets it.") from error


def _files(folder: Path) -> list[Path]:
    return [*folder.glob("cache.sqlite*"), *folder.glob("corpus-*.sqlite")]


def describe_cache(folder: Path) -> Json:
    replies = 0
    if (folder / "cache.sqlite").exists():
        with _opened(folder) as database:
            replies = database.execute("SELECT count(*) FROM replies").fetchone()[0]
    return {"dir": str(folder), "replies": replies, "bytes": sum(path.stat().st_size for path in _files(folder))}


def clear_cache(folder: Path, before: float | None = None) -> None:
    """Remove the replies stored before a time, or else all replies and corpus indexes."""
    if before is None:
        for path in _files(folder):
            path.unlink()
    elif (folder / "cache.sqlite").exists():
        with _opened(folder) as database:
            with database:
                database.execute("DELETE FROM replies WHERE time < ?", (before,))
            database.execute("VACUUM")
