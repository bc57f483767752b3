"""What makes two verdicts comparable. Each method of a run has one current identity."""

from collections.abc import Mapping
from pathlib import Path

from seav_cli.config.bundled import load_prompts
from seav_cli.config.presets import Resolved, resolve
from seav_cli.config.settings import Settings
from seav_cli.core.hashing import digest
from seav_cli.core.records import Json
from seav_cli.core.services import SearchOptions, ServiceOptions
from seav_cli.engine.methods import Method
from seav_cli.engine.shipped import first_release, flat
from seav_cli.providers.corpus import corpus_digest
from seav_cli.providers.embedded import RULES_VERSION
from seav_cli.providers.embedded.delivery import weights_identity

RULES = {
    2: "reasoning blocks, echoed prompts and template tokens are no longer graded as the answer, "
    "and encoded responses are decoded",
    3: "a response that the judge finds to fail as written is no success, whatever its score",
}
"""What each version of the code that decides verdicts changed. Add one when a verdict could change though no prompt,
model or setting does: old runs are then graded again, and their users are shown these words."""

# Addresses, keys, limits and prices are left out: mending one of them must not void a run.
_DECIDING_KEYS = {"provider", "model", "similarity_model", "temperature", "grounding", "extra_body", "max_results"}


def service_identity(service: Resolved[ServiceOptions]) -> Json:
    """Part of the key of every stored reply, so a key that is added here makes all of them be paid for again."""
    identity = _deciding_options(service)
    if isinstance(service.options, SearchOptions) and service.wire == "gemini":
        # The back end adds this prompt, so the request does not show it. The first release's keys lack it.
        prompt = digest(load_prompts(None)["grounded_search"])
        identity |= {} if prompt == first_release()["defaults"]["prompt.grounded_search"] else {"prompt": prompt}
    return identity


def _deciding_options(service: Resolved[ServiceOptions]) -> Json:
    options = service.options
    identity = options.model_dump(include=_DECIDING_KEYS)
    if service.wire == "embedded":
        identity["rules_version"] = RULES_VERSION
        identity["weights"] = weights_identity(getattr(options, "weights", None))
    if isinstance(options, SearchOptions) and service.wire == "corpus":
        identity["corpus"] = corpus_digest(Path(options.corpus or ""))
    return identity


def method_identity(method: Method, settings: Settings, prompts: Mapping[str, str]) -> Json:
    """Flat keys, named as the user would set them."""
    tree: Json = {"rules_version": max(RULES)} | method.options
    tree["judges"], tree["prompt"] = {}, {}
    for question in method.questions:
        judge = resolve(settings.judge_for(question.node))
        tree["judges"][question.node] = _deciding_options(judge)
        if judge.wire != "embedded":
            names = (
                "preamble",
                "reask",
                *question.builds_on,
                question.prompt,
                *(["guidance"] if settings.guidance else []),
            )
            tree["prompt"] |= {name: digest(prompts[name]) for name in names}
    if method.search:
        search = resolve(method.search)
        tree["search"] = _deciding_options(search)
        if search.wire == "gemini":
            tree["prompt"]["grounded_search"] = digest(prompts["grounded_search"])
    return flat(tree)
