"""The services that a piece of work calls, and whether they can be used."""

import logging
from collections.abc import Iterable

from seav_cli.calls.pricing import Pricer
from seav_cli.config.presets import Resolved, resolve
from seav_cli.config.settings import Settings
from seav_cli.core.errors import InputError
from seav_cli.core.protocols import Needs
from seav_cli.core.services import JudgeOptions, ServiceOptions
from seav_cli.embedded import QUESTIONS as EMBEDDED_QUESTIONS


def searches(method: Needs) -> bool:
    return method.search is not None and method.search.provider != "none"


def services_of(methods: Iterable[Needs], settings: Settings) -> list[Resolved[ServiceOptions]]:
    """Each distinct service that the methods can call."""
    used: list[ServiceOptions] = []
    for method in methods:
        used += judges_of(method, settings).values()
        used += [method.search] if method.search and searches(method) else []
    return [resolve(options) for options in {repr(options): options for options in used}.values()]


_log = logging.getLogger(__name__)


def require_prices(services: list[Resolved[ServiceOptions]]) -> None:
    for service in services:
        pricer = Pricer(service)
        if missing := pricer.missing():
            keys = " and ".join(f"price.{key}" for key in missing)
            raise InputError(
                f"--budget needs every price, and that of {service.options.title} is unknown. Set its {keys} "
                "in the config (dollars for a million tokens, or for one search)."
            )
        if service.wire == "gemini" and pricer.bills_searches:
            _log.info("Gemini decides how many searches it bills, so the budget works from an estimate.")


def is_screening(judge: JudgeOptions) -> bool:
    """Whether it is a screening judge, which reads no prompt."""
    return resolve(judge).wire == "embedded"


def judges_of(needs: Needs, settings: Settings) -> dict[str, JudgeOptions]:
    for question in needs.questions:
        if question not in EMBEDDED_QUESTIONS and is_screening(settings.judge_for(question.node)):
            raise InputError(
                f"{needs.id} needs a chat judge: the embedded one cannot answer {question.prompt}.md. "
                "Name one with --judge PROVIDER/MODEL (docs/providers.md)."
            )
    return {question.node: settings.judge_for(question.node) for question in needs.questions}
