"""Limits on input, far above real use. docs/inputs.md lists them."""

from seav_cli.core.errors import InputError

MIB = 1 << 20
FIELD_CHARS = 10_000_000
LINE_CHARS = 64 * MIB
DOCUMENT_BYTES = 1024 * MIB
UNPACKED_BYTES = 16 * 1024 * MIB
_ALWAYS_UNPACKED = 128 * MIB
_EXPANSION = 400


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > UNPACKED_BYTES or unpacked > max(_ALWAYS_UNPACKED, packed * _EXPANSION):
        raise InputError(
            f"{name}: unpacks to more than the limit of {_EXPANSION} times its size, or 16 GiB. "
            "If the file is genuine, unpack or export it yourself."
        )


def field_too_long(where: str) -> InputError:
    return InputError(f"{where}: a field is over the limit of {FIELD_CHARS:,} characters. Remove that record.")
