from dataclasses import replace
from pathlib import Path

from seav_cli.cli.flags import DataFlags, RunFlags, ServiceFlags, with_flag_groups


@with_flag_groups
def demo(services: ServiceFlags, flags: RunFlags, reading: DataFlags) -> None:
    """Grade the bundled harmless examples into runs/demo, with no key."""
    from seav_cli.cli.grading import grade_command
    from seav_cli.cli.output import say
    from seav_cli.config.bundled import EXAMPLES

    if not flags.quiet:
        say(f"Grading the examples in {EXAMPLES}. Their labels are a model's: this shows the tool, not its accuracy.")
    services = replace(services, config=["demo", *(services.config or ())])
    flags = replace(flags, out=flags.out or Path("runs/demo"))
    grade_command([str(EXAMPLES / "responses.jsonl")], ["seav"], services, flags, reading)
