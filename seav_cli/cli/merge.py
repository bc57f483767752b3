import typer

from seav_cli.cli.flags import Run
from seav_cli.cli.output import emit_tables, say
from seav_cli.core.errors import ExitCode
from seav_cli.core.text import counted


def merge(run: Run) -> None:
    """Join a run's shards into results.jsonl, metrics.json and tables/."""
    from seav_cli.reporting.metrics.compute import merge_run
    from seav_cli.reporting.summary_tables import summary_tables
    from seav_cli.store.folder import RunFolder

    folder = RunFolder(run)
    shards = folder.manifest()["shards"]
    with folder.shared_files_lock():
        _, metrics, missing = merge_run(folder)
    emit_tables(summary_tables(metrics))
    for shard, count in sorted(missing.items()):
        say(
            f"{folder.shard_dir(shard).name} is missing {counted(count, 'result')}. "
            f"Repeat the run's command, whole or with --shard {shard}/{shards}."
        )
    if any(method["unscored"] or method["stale"] for method in metrics["methods"].values()):
        raise typer.Exit(ExitCode.INCOMPLETE)
