"""Stands for a service that is turned off. A run's identity names it, and nothing calls it."""

from seav_cli.core.errors import Cause, StopRun
from seav_cli.core.services import ServiceOptions
from seav_cli.core.wire import Reply
from seav_cli.providers.base import Provider


class NoService(Provider[ServiceOptions, object]):
    bills_tokens = False

    async def send(self, request: object) -> Reply:
        raise StopRun(Cause.MISCONFIGURED, f"no {self.options.kind} is configured. Set {self.options.kind}.provider.")
