"""Finds what is wrong with a job's services before anything is created or paid for."""

import asyncio
import logging

from seav_cli.config.presets import Resolved
from seav_cli.core.errors import InputError
from seav_cli.core.services import ServiceOptions
from seav_cli.engine.backends import build_backend
from seav_cli.engine.job import Job
from seav_cli.engine.methods import build_method
from seav_cli.engine.pricing import Pricer
from seav_cli.engine.toolbox import services_of

_log = logging.getLogger(__name__)


def check_backends(job: Job) -> None:
    """Building a back end reads its key, finds its libraries and indexes its corpus."""
    for service in services_of_job(job):
        asyncio.run(build_backend(service, job.settings).close())


def check_prices(job: Job) -> None:
    if job.budget is not None:
        require_prices(services_of_job(job))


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


def services_of_job(job: Job) -> list[Resolved[ServiceOptions]]:
    return services_of([build_method(method, job.settings) for method in job.methods], job.settings)
