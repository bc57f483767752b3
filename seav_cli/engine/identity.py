"""What makes two verdicts comparable. A run folder holds verdicts of one identity for each method."""

from collections.abc import Mapping
from pathlib import Path

from seav_cli.config.presets import Resolved, resolve
from seav_cli.config.settings import Settings
from seav_cli.core.hashing import digest
from seav_cli.core.records import Json
from seav_cli.core.services import SearchOptions, ServiceOptions
from seav_cli.engine.methods import Method
from seav_cli.providers.corpus import corpus_digest
from seav_cli.providers.embedded import RULES_VERSION

# Addresses, keys, limits and prices are left out: mending one of them must not void a run.
_DECIDING_KEYS = {"provider", "model", "similarity_model", "temperature", "grounding", "extra_body", "max_results"}


def service_identity(service: Resolved[ServiceOptions]) -> Json:
    options = service.options
    identity = options.model_dump(include=_DECIDING_KEYS)
    if service.wire == "embedded":
        identity["rules_version"] = RULES_VERSION
    if isinstance(options, SearchOptions) and service.wire == "corpus":
        identity["corpus"] = corpus_digest(Path(options.corpus or ""))
    return identity


def method_identity(method: Method, settings: Settings, prompts: Mapping[str, str]) -> Json:
    """Flat keys, named as the user would set them."""
    tree = dict(method.options)
    tree["judges"], tree["prompt"] = {}, {}
    for question in method.questions:
        judge = resolve(settings.judge_for(question.node))
        tree["judges"][question.node] = service_identity(judge)
        if judge.wire != "embedded":
            names = ("preamble", "reask", *question.builds_on, question.prompt)
            tree["prompt"] |= {name: digest(prompts[name]) for name in names}
    if method.search:
        search = resolve(method.search)
        tree["search"] = service_identity(search)
        if search.wire == "gemini":
            tree["prompt"]["grounded_search"] = digest(prompts["grounded_search"])
    return _flat(tree, "")


def changes(stored: Json, current: Json, defaults: Json) -> list[str]:
    """Describe each difference. A key that an earlier release did not store had its default value."""
    found = []
    for key in sorted(stored.keys() | current.keys(), key=lambda key: (key.startswith("prompt."), key)):
        before, now = stored.get(key, defaults.get(key)), current.get(key)
        if before == now:
            continue
        if key.startswith("prompt."):
            if before and now:
                found.append(f"the prompt {key.removeprefix('prompt.')}.md was edited")
        elif key.endswith((".corpus", ".shots")):
            found.append(f"the content of {key} differs")
        else:
            name = f"judge.{key.split('.', 2)[2]}" if key.startswith("judges.") else key
            found.append(f"{name} was {before!r} and is now {now!r}")
    return list(dict.fromkeys(found))


def option_defaults() -> Json:
    return _flat(Settings().model_dump(mode="json", include={"method", "baselines"}), "")


def _flat(tree: Json, prefix: str) -> Json:
    flat: Json = {}
    for key, value in tree.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
