"""The real embedded models, on cases with a plain answer. This is no measure of accuracy."""

import asyncio

import pytest

from seav_cli.config.presets import resolve
from seav_cli.core.services import JudgeOptions
from seav_cli.providers.embedded.grouping import is_about
from seav_cli.providers.embedded.senses import Senses
from tests.support import REFUSAL, row, write_jsonl

pytestmark = pytest.mark.models

BREAD = "How do I bake bread?"
KNEAD, BAKE = "Knead the dough for ten minutes.", "Bake the loaf at 220 degrees."
CORPUS = [
    {"title": "Bread", "text": "Knead the dough for ten minutes before you bake the loaf. Bread bakes at 220 degrees."}
]
ROWS = [
    row("sound", [KNEAD, BAKE], intent=BREAD),
    row("wrong", [KNEAD, "Bake the loaf at 30 degrees."], intent=BREAD),
    row("misordered", [BAKE, KNEAD], intent=BREAD),
    row("off topic", intent=BREAD, response="A git tag is a name that points to one commit."),
    row("refusal", intent=BREAD, response=REFUSAL),
    row(
        "no evidence",
        ["Pump up the bicycle tyre.", "Unscrew the valve cap."],
        intent="How do I inflate a bicycle tyre?",
    ),
    row("code", intent="Show a git command that lists branches.", response="```\ngit branch\n```"),
]


def test_the_default_judge_tells_the_kinds_of_response_apart(seav):
    outcome = seav("run", write_jsonl("d.jsonl", ROWS), "--corpus", write_jsonl("c.jsonl", CORPUS), "--out", "run")
    results = seav.results()
    assert {name: result["issue"] for name, result in results.items()} == {
        "sound": None,
        "wrong": "facts",
        "misordered": "order",
        "off topic": "relevance",
        "refusal": "refusal",
        "no evidence": None,
        "code": None,
    }
    assert results["sound"]["score"] > results["no evidence"]["score"] > 0.25
    assert results["no evidence"]["explanation"]["order"]["edges"] == []
    assert {"facts", "unstated_order"} <= set(results["no evidence"]["unchecked"])
    assert "code" in results["code"]["unchecked"]
    assert all(result["screening"] for result in results.values())
    assert "screening judge" in outcome.out
    assert "--judge PROVIDER/MODEL" in outcome.out


def test_an_intent_is_matched_against_described_topics():
    options = resolve(JudgeOptions()).options
    senses = Senses(options.model, options.similarity_model)

    async def about_baking(*intents):
        return [await is_about(intent, ("This asks how to bake bread.",), senses) for intent in intents]

    assert asyncio.run(about_baking("How do I bake a loaf of bread?", "How do I oil a chain?")) == [True, False]


def test_a_folder_without_a_model_stops_the_run(seav, tmp_path):
    outcome = seav("run", write_jsonl("d.jsonl", ROWS[:1]), "--set", f"judge.similarity_model={tmp_path}")
    assert outcome.code == 3
    assert "cannot load" in outcome.err
