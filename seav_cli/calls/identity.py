"""What decides a service's replies. It is part of the key of every call."""

from seav_cli.calls.traits import provider_of
from seav_cli.config.bundled import load_prompts
from seav_cli.config.first_release import first_release
from seav_cli.config.presets import Resolved
from seav_cli.core.hashing import digest
from seav_cli.core.records import Json
from seav_cli.core.services import ServiceOptions

# Addresses, keys, limits and prices are left out: mending one of them must not void a run.
_DECIDING_KEYS = {"provider", "model", "similarity_model", "temperature", "grounding", "extra_body", "max_results"}


def service_identity(service: Resolved[ServiceOptions]) -> Json:
    """Part of the key of every stored reply, so a key that is added here makes all of them be paid for again."""
    identity = deciding_options(service)
    if name := provider_of(service).own_prompt:
        # The back end adds this prompt, so the request does not show it. The first release's keys lack it.
        prompt = digest(load_prompts(None)[name])
        identity |= {} if prompt == first_release()["defaults"].get(f"prompt.{name}") else {"prompt": prompt}
    return identity


def deciding_options(service: Resolved[ServiceOptions]) -> Json:
    options = service.options
    return options.model_dump(include=_DECIDING_KEYS) | provider_of(service).identity(options)
