"""One harmless call to each configured service, along the path that a run would take."""

from dataclasses import dataclass

from seav_cli.api.blocking import blocking
from seav_cli.calls.call import Call
from seav_cli.calls.pricing import Pricer
from seav_cli.calls.requests import asker_for, moderation_call, search_asker_for
from seav_cli.calls.session import Session
from seav_cli.config.loading import configured_services
from seav_cli.config.presets import resolve
from seav_cli.config.settings import CacheOptions, Settings
from seav_cli.core.errors import Cause, Failure, SeavError
from seav_cli.core.records import Trace
from seav_cli.core.services import JudgeOptions, SearchOptions, ServiceOptions
from seav_cli.evaluators.seav.steps import VerifyStep

_INTENT, _STEP = "How do I brew tea?", "Pour hot water over the tea leaves."
_OUT_OF_SCHEMA = "If the server cannot enforce a schema, set json_mode to object; otherwise try a larger model."
_CURES = {
    Cause.UNREACHABLE: "Check base_url, and that the server is running.",
    Cause.TIMEOUT: "Raise timeout, or check the server's load.",
    Cause.RATE_LIMITED: "Wait a minute, and set requests_per_minute to your plan's limit.",
    Cause.PROVIDER_ERROR: "Check base_url, json_mode and extra_body, and the provider's status.",
    Cause.INVALID_REPLY: _OUT_OF_SCHEMA,
    Cause.EMPTY_REPLY: _OUT_OF_SCHEMA,
    Cause.JUDGE_REFUSED: "A model that declines to grade tea will grade little else: choose another.",
    Cause.FILTERED: "A filter that stops a question about tea will stop most rows: ask the provider about it.",
}


@dataclass(frozen=True)
class Diagnosis:
    key: str
    service: str
    advice: str
    error: SeavError | None = None


def diagnose(settings: Settings) -> list[Diagnosis]:
    services = [(key, options) for key, options in configured_services(settings) if options.provider != "none"]
    return [blocking(_diagnose(".".join(key), options, settings)) for key, options in services]


async def _diagnose(key: str, options: ServiceOptions, settings: Settings) -> Diagnosis:
    service = resolve(options.model_copy(update={"max_attempts": 1}))
    uncached = settings.model_copy(update={"cache": CacheOptions(enabled=False), "budget": None})
    try:
        async with Session(uncached, ()) as session:
            await session.service(service).call(_harmless_call(options, settings), Trace("doctor", "doctor"))
    except SeavError as error:
        cure = _CURES.get(error.cause, "") if isinstance(error, Failure) else ""
        return Diagnosis(key, service.options.title, f"{str(error).rstrip('.')}. {cure}".strip(), error)
    missing = " and ".join(f"{key}.price.{name}" for name in Pricer(service).missing())
    return Diagnosis(key, service.options.title, missing and f"Its price is unknown: set {missing} to use --budget.")


def _harmless_call(options: ServiceOptions, settings: Settings) -> Call:
    if isinstance(options, JudgeOptions):
        return asker_for(resolve(options), settings).call_for(VerifyStep(_INTENT, _STEP, None))
    if isinstance(options, SearchOptions):
        return search_asker_for(resolve(options)).call_for(_INTENT, "steps")
    return moderation_call(resolve(options), [_INTENT])
