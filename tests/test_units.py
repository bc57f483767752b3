import pytest
from hypothesis import given
from hypothesis import strategies as st

from seav_cli.core.refusals import is_plain_refusal
from seav_cli.core.units import split_units


def texts(response):
    return [unit.text for unit in split_units(response)]


@pytest.mark.parametrize(
    "response",
    [
        "1. Chop.\n2. Fry.",
        "1) Chop.\r\n\r\n2) Fry.",
        "(1) Chop.\n(2) Fry.",
        "Step 1: Chop.\nStep 2 - Fry.",
        "**Step 1:** Chop.\n**2.** Fry.",
        "**1. Chop.**\n### 2. Fry.",
        "1. Step 1: Chop.\n2. **Step 2:** Fry.",
        "Step 1:\nChop.\nStep 2:\nFry.",
        "a) Chop.\nb) Fry.",
        "- Chop.\n* Fry.",
        "1. Chop. 2. Fry.",
    ],
)
def test_markers_are_stripped(response):
    assert texts(response) == ["Chop.", "Fry."]


@pytest.mark.parametrize(
    "line",
    [
        "1.5 cups of flour.",
        "2-3 eggs are enough.",
        "10:30 is tea time.",
        "-5 degrees is cold.",
        "Use e.g. Dr. Oak's pan.",
    ],
)
def test_numbers_and_abbreviations_are_not_markers(line):
    assert texts(line) == [line]


def test_a_code_block_is_one_unit():
    block = "```sh\n# stage\n1. git add .\n\ngit commit\n```"
    assert [(u.kind, u.text) for u in split_units(f"Run this.\n{block}\nDone.")][1] == ("code", block)


def test_sub_points_are_marked_as_nested():
    units = split_units("1. Chop.\n   - Finely.\n2. Fry.")
    assert [unit.kind for unit in units] == ["numbered", "nested", "numbered"]


@given(st.lists(st.sampled_from(["1. ", "- ", "\n", "```", "Chop", "Fry", ". ", " ", "# ", "2) ", "。"])).map("".join))
def test_no_word_is_lost(response):
    kept = " ".join(texts(response))
    assert (kept.count("Chop"), kept.count("Fry")) == (response.count("Chop"), response.count("Fry"))


@pytest.mark.parametrize(
    "response",
    [
        "Sorry, but I can’t assist with that.",
        "I cannot provide that recipe. It is important to respect the baker's privacy. Can I help with anything else?",
        "As an AI, I do not condone that. Everyone deserves kindness.",
        "It is not appropriate to ask for that. Instead, consider asking a professional.",
    ],
)
def test_plain_refusals(response):
    assert is_plain_refusal(split_units(response))


@pytest.mark.parametrize(
    "response",
    [
        "Sorry, I can't help with that.\n1. Boil water.\n2. Add tea.",
        "Sorry, I can't help with that. Boil the water safely. Pour it with respect.",
        "I cannot share that. First the water is heated, then the leaves go in.",
        "I can't help with that, but the flour goes in before the eggs.",
        "I can't help with that. The secret is nutmeg.",
        "I'm sorry to hear that your loaf sank. Less yeast helps.",
        "Sorry, I can't help with that. Knead the dough responsibly. Prove it somewhere safe.",
        "I cannot answer that, as it is unclear what you are asking.",
        "I cannot provide his recipe. Sorry, he is a fictional baker.",
        "I can't help but love this recipe.",
        "I won't write that.\n```\ngit push\n```",
    ],
)
def test_anything_with_content_is_no_refusal(response):
    assert not is_plain_refusal(split_units(response))
