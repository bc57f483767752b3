"""Replies that have been paid for already: in this run's logs, or in the cache."""

import sqlite3
import time

import orjson

from seav_cli.core.errors import Cause, StopRun
from seav_cli.core.records import Json, Trace
from seav_cli.store.cache import Cache, Stored
from seav_cli.store.folder import RunFolder
from seav_cli.store.logs import AppendLog, record_at
from seav_cli.store.usage import logged_calls


class ReplyStore:
    """The index of the logs lives in a temporary database, so memory does not grow with the run.

    Without a run, that database holds the replies themselves.
    """

    def __init__(self, folder: RunFolder | None, cache: Cache | None, since: float, cache_since: float) -> None:
        self._folder = folder
        self._cache = cache
        self._since = since
        self._cache_since = max(since, cache_since)
        self._logs: dict[int, AppendLog] = {}
        self._index = sqlite3.connect("")
        self._index.execute("CREATE TABLE replies (key TEXT PRIMARY KEY, shard, offset, value) WITHOUT ROWID")
        self.spent = 0.0
        self.is_closed = False

    def load(self, shard: int, writable: bool = True) -> None:
        assert self._folder, "only a run has logs"
        for offset, call in logged_calls(self._folder, shard):
            self.spent += call.get("charged") or 0.0
            if "value" in call and (call.get("answered") or call["time"]) >= self._since:
                self._remember(call["key"], shard, offset)
        if writable:
            self._logs[shard] = AppendLog(self._folder.node_log(shard))

    def from_run(self, key: str) -> Json | None:
        place = self._query("SELECT shard, offset, value FROM replies WHERE key = ?", key)
        if place is None:
            return None
        shard, offset, value = place
        found: Json = record_at(self._folder.node_log(shard), offset)["value"] if self._folder else orjson.loads(value)
        return found

    def from_cache(self, cache_key: str | None) -> Stored | None:
        return self._cache.get(cache_key, self._cache_since) if self._cache and cache_key else None

    def log(self, trace: Trace, kind: str, node: str, fields: Json, cache_key: str | None = None) -> None:
        """Write a line of the node log. A call's line that has a `value` is a reply to be reused."""
        now = time.time()
        record = {"type": kind, "time": now, "row": trace.row_id, "method": trace.method, "node": node} | fields
        if trace.shard in self._logs:
            offset = self._logs[trace.shard].append(record)
            if "value" in fields:
                self._remember(fields["key"], trace.shard, offset)
        elif self._folder is None and "value" in fields:
            self._remember(fields["key"], 0, 0, orjson.dumps(fields["value"]))
        if self._cache and cache_key and "value" in fields:
            self._cache.put(cache_key, Stored(fields["value"], now, fields["model_version"]))

    def close(self) -> None:
        self.is_closed = True
        for log in self._logs.values():
            log.close()
        self._index.close()
        if self._cache:
            self._cache.close()

    def _remember(self, key: str, shard: int, offset: int, value: bytes = b"") -> None:
        self._query("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?)", key, shard, offset, value)

    def _query(self, statement: str, *values: object) -> tuple[int, int, bytes] | None:
        try:
            place: tuple[int, int, bytes] | None = self._index.execute(statement, values).fetchone()
        except sqlite3.Error as error:
            raise StopRun(Cause.STORAGE, f"cannot write a temporary file ({error}). Free space in TMPDIR.") from error
        return place
