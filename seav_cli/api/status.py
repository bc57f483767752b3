"""How far a run is, while it goes on or after it."""

from pathlib import Path

from seav_cli.core.records import Json
from seav_cli.store.folder import RunFolder
from seav_cli.store.status import status_of


def run_status(run: Path) -> Json:
    return status_of(RunFolder(run))
