import typer

from seav_cli.cli.flags import Run
from seav_cli.cli.output import emit_tables, say
from seav_cli.core.errors import ExitCode
from seav_cli.core.text import counted


def merge(run: Run) -> None:
    """Join a run's shards into results.jsonl, metrics.json and tables/."""
    from seav_cli.api import stored
    from seav_cli.reporting.summary_tables import summary_tables

    metrics, missing = stored.merge(run)
    emit_tables(summary_tables(metrics))
    for shard, count in enumerate(missing):
        if count:
            say(
                f"shard-{shard:02d} is missing {counted(count, 'result')}. "
                f"Repeat the run's command, whole or with --shard {shard}/{len(missing)}."
            )
    if any(method["unscored"] or method["stale"] for method in metrics["methods"].values()):
        raise typer.Exit(ExitCode.INCOMPLETE)
