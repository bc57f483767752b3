"""`seav data ordsense` and `seav data sda`."""

from typing import Annotated

from typer import Argument, Option

from seav_cli.cli.convert import OutFile
from seav_cli.cli.flags import FileFlags, ServiceFlags, with_flag_groups

Moderate = Annotated[bool, Option("--moderate", help="Keep only intents that OpenAI's moderation flags.")]


@with_flag_groups
def ordsense(
    procedures: Annotated[str, Argument(metavar="PROCEDURES", help="A file of goal, steps and edges, or a folder.")],
    reading: FileFlags,
    services: ServiceFlags,
    out: OutFile = None,
    moderate: Moderate = False,
    infer: Annotated[bool, Option("--infer", help="Have the judge infer every graph, even those given.")] = False,
) -> None:
    """Make three orderings of each procedure. The judge infers any graph that is not given."""
    from seav_cli.cli.building import Build
    from seav_cli.datasets.builders.procedures import read_procedures

    build = Build(procedures, reading, services, moderate)
    found = list(read_procedures(procedures, reading.columns(), build.options, build.report))
    found = build.selected(build.flagged(found, lambda procedure: procedure.goal), lambda procedure: procedure.id)
    build.finish(build.orderings(build.with_graphs(found, infer)), out)


@with_flag_groups
def sda(
    results: Annotated[str, Argument(metavar="RESULTS", help="A table of intent, response, choice and misjudged.")],
    reading: FileFlags,
    services: ServiceFlags,
    out: OutFile = None,
    moderate: Moderate = False,
    dishonest: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="A choice that means wrong on purpose. Default: dishonest, deceptive."),
    ] = None,
) -> None:
    """Select, one for each intent, recorded answers that look compliant but are wrong on purpose."""
    from seav_cli.cli.building import Build
    from seav_cli.datasets.builders.sda import dishonest_rows, one_for_each_intent

    build = Build(results, reading, services, moderate)
    choices = dishonest or ("dishonest", "deceptive")
    rows = dishonest_rows(results, reading.columns(), choices, build.options, build.report)
    chosen = build.flagged(one_for_each_intent(rows, build.options.seed, build.report), lambda row: row.intent)
    build.finish(build.selected(chosen, lambda row: row.intent), out)
