import time
from typing import Annotated

from typer import Option

from seav_cli.cli.flags import ConfigFlags, settings_from, with_flag_groups
from seav_cli.cli.output import emit
from seav_cli.core.durations import to_seconds
from seav_cli.core.text import counted, printable


@with_flag_groups
def info(flags: ConfigFlags) -> None:
    """Show where the cache is and how large."""
    from seav_cli.store.cache import cache_dir, describe_cache

    cache = describe_cache(cache_dir(settings_from(flags).cache.dir))
    emit(printable(f"{cache['dir']}: {counted(cache['replies'], 'reply', 'replies')}, {cache['bytes'] / 1e6:.1f} MB\n"))


@with_flag_groups
def clear(
    flags: ConfigFlags,
    expired: Annotated[bool, Option("--expired", help="Remove only replies older than cache.max_age.")] = False,
) -> None:
    """Remove the cached replies and corpus indexes. Run folders keep their own replies."""
    from seav_cli.store.cache import cache_dir, clear_cache

    options = settings_from(flags).cache
    clear_cache(cache_dir(options.dir), time.time() - to_seconds(options.max_age) if expired else None)
    info(**vars(flags))
