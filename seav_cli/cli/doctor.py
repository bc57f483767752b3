import typer

from seav_cli.cli.flags import ServiceFlags, settings_from, with_flag_groups
from seav_cli.cli.output import emit
from seav_cli.core.text import printable


@with_flag_groups
def doctor(services: ServiceFlags) -> None:
    """Check the config and the keys, and make one harmless call to each configured service."""
    from seav_cli.engine.doctor import diagnose

    settings = settings_from(services)
    emit("ok      config\n")
    diagnoses = diagnose(settings)
    for found in diagnoses:
        line = f"{'FAILED' if found.error else 'ok':7} {found.key} ({found.service}) {found.advice}"
        emit(f"{printable(line).rstrip()}\n")
    if codes := [found.error.exit_code for found in diagnoses if found.error]:
        raise typer.Exit(min(codes))
