"""Workers go on only while their command keeps changing a file in the run folder.

Dask cannot end a task that has started, and without this a killed command would leave its workers spending.
"""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from seav_cli.core.errors import Cause, StopRun
from seav_cli.core.files import open_private

_BEAT_SECONDS = 1.0
_SILENCE_SECONDS = 60.0  # a network file system can be slow to show a change


class Heartbeat:
    """The command's side."""

    def __init__(self, path: Path) -> None:
        self.token = secrets.token_hex(8)
        self._path = path
        self._beats = 0
        self._last = float("-inf")

    def beat(self) -> None:
        if time.monotonic() - self._last >= _BEAT_SECONDS:
            self._beats, self._last = self._beats + 1, time.monotonic()
            # Overwritten in place and never shorter, so a reader always finds the token.
            with open(self._path, "r+b" if self._path.exists() else "wb", opener=open_private) as file:
                file.write(f"{self.token} {self._beats}".encode())

    def end(self) -> None:
        self._path.unlink(missing_ok=True)
        self._last = float("-inf")


class Pulse:
    """A worker's side. It compares no clocks between machines."""

    def __init__(self, path: Path, token: str) -> None:
        self._path = path
        self._token = token
        self._seen, self._changed = "", time.monotonic()

    def stop_asked(self) -> StopRun | None:
        beat = ""
        with suppress(OSError):
            beat = self._path.read_text()
        if beat != self._seen:
            self._seen, self._changed = beat, time.monotonic()
        if beat.startswith(self._token) and time.monotonic() - self._changed < _SILENCE_SECONDS:
            return None
        return StopRun(Cause.INTERRUPTED, "a worker lost sight of the command in the run folder.")
