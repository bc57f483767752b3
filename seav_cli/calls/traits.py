"""Joins a service's settings to what its provider declares."""

from typing import Any

from seav_cli.config.presets import Resolved
from seav_cli.core.services import ServiceOptions
from seav_cli.providers.base import Provider
from seav_cli.providers.registry import provider_class


def provider_of(service: Resolved[ServiceOptions]) -> type[Provider[Any, Any]]:
    """Imports the provider's file. It reads no key and opens nothing."""
    return provider_class(service.options.kind, service.wire)
