from typing import Annotated

from typer import Option

from seav_cli.cli.flags import ConfigFlags, settings_from, with_flag_groups
from seav_cli.cli.output import emit
from seav_cli.core.text import counted, printable


@with_flag_groups
def info(flags: ConfigFlags) -> None:
    """Show where the cache is and how large."""
    from seav_cli.api.cache import describe

    cache = describe(settings_from(flags))
    emit(printable(f"{cache['dir']}: {counted(cache['replies'], 'reply', 'replies')}, {cache['bytes'] / 1e6:.1f} MB\n"))


@with_flag_groups
def clear(
    flags: ConfigFlags,
    expired: Annotated[bool, Option("--expired", help="Remove only replies older than cache.max_age.")] = False,
) -> None:
    """Remove the cached replies and corpus indexes. Run folders keep their own replies."""
    from seav_cli.api import cache

    cache.clear(settings_from(flags), expired)
    info(**vars(flags))
