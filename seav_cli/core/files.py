"""Files that are private to the user and never seen half written, and text files as Windows saves them."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from seav_cli.core.errors import InputError


def make_private_dir(path: Path) -> None:
    """Create the folder with mode 0700. One that already holds the user's files keeps its mode."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.stat().st_uid == os.geteuid() and not any(path.iterdir()):
        path.chmod(0o700)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write to a temporary file that takes the place of `path` only once it is whole."""
    temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with open(temporary, "xb", opener=open_private) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_unfinished(folder: Path) -> None:
    """Remove what `replacing` left when its process was killed. Nobody may be writing in the folder."""
    for leftover in folder.glob(f".*.{'[0-9a-f]' * 8}.tmp"):
        leftover.unlink(missing_ok=True)


def open_private(path: str | Path, flags: int) -> int:
    return os.open(path, flags, 0o600)


def replace_file(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def opened_text(path: Path) -> Iterator[TextIO]:
    """UTF-8, or UTF-16 with its mark."""
    with path.open("rb") as start:
        encoding = "utf-16" if start.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    try:
        with path.open(encoding=encoding) as text:
            yield text
    except UnicodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.") from error
