from importlib.util import find_spec

from seav_cli.core.errors import InputError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(
            f"{purpose} needs {' and '.join(modules)}. Install seav with its [{extra}] extra, as 'make install' does."
        )
