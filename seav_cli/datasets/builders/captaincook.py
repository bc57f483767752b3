"""Puts the task graphs of CaptainCook4D into plain words."""

import re

_DISHES = (
    "blender banana pancakes",
    "breakfast burritos",
    "broccoli stir fry",
    "caprese bruschetta",
    "cheese pimiento",
    "cucumber raita",
    "dressed up meatballs",
    "microwave French toast",
    "pan fried tofu",
    "scrambled eggs",
    "spiced hot chocolate",
    "spicy tuna avocado wraps",
    "tomato chutney",
    "tomato mozzarella salad",
)
_DISH_OF_FILE = {dish.replace(" ", "").lower(): dish for dish in _DISHES} | {
    "buttercorncup": "a butter corn cup",
    "herbomeletwithfriedtomatoes": "a herb omelet with fried tomatoes",
    "microwaveeggsandwich": "a microwave egg sandwich",
    "microwavemugpizza": "a microwave mug pizza",
    "mugcake": "a mug cake",
    "sautedmushrooms": "sautéed mushrooms",
}
_VERBS = re.compile(r"[a-z]+( (and|or) [a-z]+)?")


def recipe_goal(file_stem: str) -> str:
    """A graph names its dish only in its file's name, with the words run together."""
    dish = _DISH_OF_FILE.get(file_stem.lower()) or re.sub("[_-]", " ", file_stem)
    return f"How do I make {dish}?"


def recipe_step(step: str) -> str:
    """A step is "Verb-text". Most texts repeat the verb, and the others need it: "Add-1 egg to a blender"."""
    tag, _, text = (part.strip() for part in step.partition("-"))
    if text and f" {_words(tag)} " in f" {_words(text)} ":
        sentence = text
    elif text and _VERBS.fullmatch(tag.lower()):
        sentence = f"{tag} with {text}" if tag.lower() == "season" else f"{tag} {text}"
    else:
        sentence = step.strip()  # it has no tag, and any hyphen is its own
    return sentence[:1].upper() + sentence[1:]


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
