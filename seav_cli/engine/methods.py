"""Makes a named method ready to grade under the settings."""

from dataclasses import replace

from seav_cli.calls.needs import is_screening, judges_of
from seav_cli.config.bundled import load_prompts
from seav_cli.config.methods import ANALYSES, METHODS, checked_options, definition_of, owner_of, reads_baselines
from seav_cli.config.settings import Settings
from seav_cli.core.errors import InputError
from seav_cli.core.hashing import digest
from seav_cli.core.options import Options
from seav_cli.core.protocols import Method, MethodDefinition, Tools
from seav_cli.core.records import Json, Row, Verdict
from seav_cli.engine.seav_method import build_seav
from seav_cli.evaluators.framing import on_the_answer, owning_up_to_no_evidence, under_guidance
from seav_cli.evaluators.refusal_rule import guarded
from seav_cli.evaluators.seav.extraction import GroupUnits


def check_method_names(names: list[str]) -> None:
    """For the names that a user gives. An analysis is chosen by its setting, so it is not among them."""
    unknown = [name for name in names if name in ANALYSES or name not in METHODS]
    if unknown or not names:
        fault = f"There is no method named {unknown[0]!r}" if unknown else "No method is named"
        known = ", ".join(name for name in METHODS.names() if name not in ANALYSES)
        raise InputError(f"{fault}: choose from {known}, or install the plug-in that adds yours.")


def build_method(method_id: str, settings: Settings) -> Method:
    if settings.method.policy != "validity" and method_id != "seav":
        raise InputError(f"method.policy is for 'seav run' and 'seav reeval'; {method_id} has its own. Leave it out.")
    method = build_seav(settings) if method_id == "seav" else _configured(definition_of(method_id), settings)
    grade = on_the_answer(owning_up_to_no_evidence(method.grade, method.search is not None), settings.reasoning)
    if settings.guidance:
        judges = judges_of(method, settings)
        if all(map(is_screening, judges.values())) or ("final" in judges and is_screening(judges["final"])):
            raise InputError(
                "The embedded judge cannot follow guidance. Name a chat judge with --judge, or leave it out."
            )
        grade = under_guidance(grade)
    shared = {"reasoning": settings.reasoning, "guidance": settings.guidance and digest(settings.guidance)}
    return replace(method, grade=grade, options=method.options | shared)


def _configured(definition: MethodDefinition, settings: Settings) -> Method:
    _check_prompts(definition)
    options, identity = _options(definition, settings)
    search = (getattr(settings, definition.search) or settings.search) if definition.search else None

    async def own_grade(row: Row, tools: Tools) -> Verdict:
        return await definition.grade(row, tools, options)

    if definition.id in ANALYSES:
        return Method(definition.id, definition.questions, search, own_grade, identity, _shipped(definition))
    grade = guarded(own_grade, searches=search is not None)
    return Method(definition.id, (*definition.questions, GroupUnits), search, grade, identity, _shipped(definition))


def _options(definition: MethodDefinition, settings: Settings) -> tuple[Options, Json]:
    """The method's options, and what they and its rules add to its identity."""
    name, version = definition.id, definition.rules_version
    # Runs of a built-in method's first rules do not record their version.
    rules = {} if name in METHODS.built_in and version == 1 else {"rules_version": version}
    if reads_baselines(definition):
        thresholds = {key: value for key, value in settings.baselines if key.startswith(name)}
        return settings.baselines, {"baselines": thresholds, "methods": {name: rules}}
    options = checked_options(definition, settings.methods.get(name, {}))
    return options, {"methods": {name: options.model_dump(mode="json") | rules}}


def _shipped(definition: MethodDefinition) -> Json:
    defaults = {} if reads_baselines(definition) else definition.options.model_construct().model_dump(mode="json")
    prompts = {name: digest(text.strip()) for name, text in definition.prompts.items()}
    return {"methods": {definition.id: defaults}, "prompt": prompts}


def _check_prompts(definition: MethodDefinition) -> None:
    name, shipped = definition.id, load_prompts(None).keys()
    for prompt in definition.prompts:
        if prompt in shipped or owner_of(prompt) != name:
            raise InputError(
                f"The method {name} cannot call a prompt {prompt!r}. Name it {name} or {name}_SOMETHING, "
                "unlike any prompt of seav or of another method."
            )
    for question in definition.questions:
        if missing := sorted({question.prompt, *question.builds_on} - shipped - definition.prompts.keys()):
            raise InputError(f"The method {name} has no text for the prompt {missing[0]!r}. Add it to its prompts.")
