from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from seav_cli.cli.flags import ConfigFlags, DataFlags, settings_from, with_flag_groups
from seav_cli.cli.output import Format, emit_tables, say
from seav_cli.core.errors import InputError

_ROWS_BETWEEN_LINES = 1000


@with_flag_groups
def fit(
    data: Annotated[list[str], Argument(metavar="DATA...", help="Labelled files, or runs graded by a chat judge.")],
    out: Annotated[Path, Option(metavar="WEIGHTS", help="The weights file to write.")],
    reading: DataFlags,
    flags: ConfigFlags,
    from_scratch: Annotated[
        bool, Option("--from-scratch", help="Learn from DATA and the bundled examples alone, not on top of weights.")
    ] = False,
    form: Annotated[Format, Option("--format", help="The output format.")] = Format.TABLE,
) -> None:
    """Fit the embedded judge to your own labels, and report figures on held-out intents."""
    from seav_cli.core.files import replace_file
    from seav_cli.embedded.delivery.weights import load_weights
    from seav_cli.fitting.examples import bundled_examples, read_examples
    from seav_cli.fitting.lessons import prepare
    from seav_cli.fitting.training import Trainer, trials_table

    if out.is_dir() or any(out.resolve() == Path(path).resolve() for path in data):
        raise InputError(f"--out {out}: is a folder or one of the inputs. Name a new file, such as weights.npz.")
    settings = settings_from(flags, reading)
    trainer = Trainer(None if from_scratch else load_weights(settings.judge.weights))
    examples, reports = read_examples(data, settings)
    say("\n".join(line for report in reports for line in report.lines()))
    out.parent.mkdir(parents=True, exist_ok=True)
    lessons = prepare(examples + (bundled_examples() if from_scratch else []), _show_progress)
    replace_file(out, trainer.fit(lessons).as_bytes())
    figures = trainer.trials(lessons)
    emit_tables([trials_table(figures)], form, {"sources": figures})
    say(f"Wrote {out}. Grade with it by adding: --set judge.weights={out}")


def _show_progress(done: int, total: int) -> None:
    if done % _ROWS_BETWEEN_LINES == 0:
        say(f"{done}/{total} rows read")
