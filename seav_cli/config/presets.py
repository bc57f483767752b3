"""Fills in a service's settings from configs/providers/presets.yaml."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

import yaml

from seav_cli.config.bundled import CONFIGS
from seav_cli.core.records import Json
from seav_cli.core.services import JudgeOptions, SearchOptions, ServiceOptions
from seav_cli.core.text import nearest

S = TypeVar("S", bound=ServiceOptions, covariant=True)


@dataclass(frozen=True)
class Resolved(Generic[S]):
    options: S
    wire: str
    key_required: bool
    price_list: str | None
    """The vendor's id in the genai-prices catalogue."""


@cache
def _presets() -> Json:
    presets: Json = yaml.safe_load((CONFIGS / "providers" / "presets.yaml").read_bytes())
    return presets


def _family(options: ServiceOptions) -> Json:
    kind = {JudgeOptions: "judge", SearchOptions: "search"}.get(type(options), "moderation")
    family: Json = _presets()[kind]
    return family


def check_service(options: ServiceOptions) -> str | None:
    """What is wrong with these settings, if anything."""
    family = _family(options)
    if options.provider not in family:
        return (
            f"unknown provider '{options.provider}'. Did you mean '{nearest(options.provider, family)}'? "
            f"The choices are {', '.join(family)}."
        )
    preset = family[options.provider]
    for name in preset.get("needs", ()):
        if getattr(options, name) is None:
            return f"provider {options.provider} needs '{name}'. Add it to the config or use --set."
    if isinstance(options, JudgeOptions) and preset["wire"] == "bedrock" and (options.temperature or 0) > 1:
        return "Bedrock takes a temperature from 0 to 1."
    if isinstance(options, JudgeOptions) and options.grounding and preset["wire"] != "gemini":
        return "only a Gemini judge can ground itself. Set grounding to false, and search.provider to gemini."
    return None


def resolve(options: S) -> Resolved[S]:  # type: ignore[misc]
    preset = _family(options)[options.provider]
    given = options.model_dump(exclude_none=True)
    defaults: Json = {"concurrency": 16} | preset.get("defaults", {})
    model = options.model or defaults.get("model", "")
    if re.match(preset.get("fixed_temperature", "(?!)"), model):
        defaults.pop("temperature", None)
    if "base_url" in defaults:
        defaults["base_url"] = defaults["base_url"].format(region=given.get("region"))
    defaults |= preset.get("models", {}).get(model, {})
    if not options.base_url:
        defaults |= preset.get("public_limits", {}).get("with_contact" if "contact" in given else "anonymous", {})
    merged = defaults | given
    for name in ("price", "extra_body"):
        merged[name] = defaults.get(name, {}) | given[name]
    # A server of one's own may need no key, unless the config names one.
    key_required = bool(merged.get("api_key_env")) and (bool(options.api_key_env) or not options.base_url)
    return Resolved(type(options).model_validate(merged), preset["wire"], key_required, preset.get("price_list"))
