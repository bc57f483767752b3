"""Finds what is wrong with a job's services before anything is created or paid for."""

import asyncio
import logging

from seav_cli.core.errors import InputError
from seav_cli.engine.backends import build_backend
from seav_cli.engine.job import Job
from seav_cli.engine.methods import build_method
from seav_cli.engine.pricing import Pricer
from seav_cli.engine.toolbox import services_of
from seav_cli.store.cache import cache_dir

_log = logging.getLogger(__name__)


def check_services(job: Job, is_remote: bool = False) -> None:
    methods = [build_method(method, job.settings) for method in job.methods]
    for service in services_of(methods, job.settings):
        title = service.options.title
        if job.budget is not None:
            pricer = Pricer(service)
            if missing := pricer.missing():
                keys = " and ".join(f"price.{key}" for key in missing)
                raise InputError(
                    f"--budget needs every price, and that of {title} is unknown. Set its {keys} in the config "
                    "(dollars for a million tokens, or for one search)."
                )
            if service.wire == "gemini" and pricer.bills_searches:
                _log.warning("Gemini decides how many searches it bills, so the budget works from an estimate.")
        if not is_remote:
            # Building a back end reads its key, finds its libraries and indexes its corpus.
            asyncio.run(build_backend(service, cache_dir(job.settings.cache.dir)).close())
