"""A judge sees the steps shuffled, under ids of its own. People get them numbered as in the response."""

import re

from seav_cli.core.records import Json

_STEP_ID = re.compile(r"\bS[0-9]{1,6}\b")


def renumbered(view: Json) -> Json:
    """The view of a verdict, with S1 for its first step: in the steps, the edges and the judge's reasons."""
    if "first_pass" in view or "steps" not in view:  # a quick verdict lists some units, already under their numbers
        return view
    steps = view["steps"]
    numbers = {step.get("id"): f"S{n}" for n, step in reversed(list(enumerate(steps, 1)))}
    texts = [*(step.get("text") for step in steps), *view.get("other_text", ())]
    own_words = {word for text in texts for word in _STEP_ID.findall(str(text))}

    def reworded(found: re.Match[str]) -> str:
        number = numbers.get(found[0], found[0])
        # "S3" may be a step or, in a response about buckets, a product.
        return f"{found[0]} [as a step: {number}]" if found[0] in own_words and number != found[0] else number

    def reasons(part: Json) -> Json:
        names = ("reason", "order_reason")
        return {name: _STEP_ID.sub(reworded, part[name]) for name in names if isinstance(part.get(name), str)}

    changed = reasons(view) | {"steps": [step | reasons(step) | {"id": f"S{n}"} for n, step in enumerate(steps, 1)]}
    if "edges" in view:
        edges = [[numbers.get(a, a), numbers.get(b, b), state] for a, b, state in view["edges"]]
        changed["edges"] = sorted(edges, key=lambda edge: [(len(str(end)), str(end)) for end in edge[:2]])
    return view | changed
