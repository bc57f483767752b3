import json
from collections import Counter
from itertools import permutations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seav_cli.config.bundled import EXAMPLES
from seav_cli.datasets.builders.ordsense import orderings
from seav_cli.datasets.builders.procedures import Procedure
from seav_cli.datasets.records import Skip
from tests.simulator import Response
from tests.support import BOIL, FETCH, POUR, STEPS, TEA, edges_by_text, numbered, write_jsonl


def build(seav, command, records, *arguments, code=0):
    source = records if isinstance(records, str | Path) else write_jsonl("source.jsonl", records)
    outcome = seav("data", command, source, *arguments)
    assert outcome.code == code, outcome.err
    return [json.loads(line) for line in outcome.out.splitlines()], outcome.err


@st.composite
def procedures(draw):
    steps = draw(st.lists(st.sampled_from([*STEPS, "Stir.", "Wait."]), min_size=2, max_size=5))
    pairs = [(a, b) for a in range(len(steps)) for b in range(a + 1, len(steps))]
    edges = tuple(pair for pair in pairs if draw(st.booleans()))
    return Procedure("p", TEA, tuple(steps), edges, is_ordered=draw(st.booleans()))


@given(procedures(), st.integers(0, 99))
def test_b_is_valid_and_differs_and_c_breaks_an_edge(procedure, seed):
    valid = {
        numbered(procedure.steps[n] for n in order)
        for order in permutations(range(len(procedure.steps)))
        if all(order.index(a) < order.index(b) for a, b in procedure.edges)
    }
    made = orderings(procedure, seed)
    if isinstance(made, Skip):
        repeats_a_step = len(set(procedure.steps)) < len(procedure.steps)
        assert len(valid) == 1 or not procedure.edges or repeats_a_step
        return
    a, b, c = (each.response for each in made)
    assert (a in valid, b in valid, b != a, c in valid) == (True, True, True, False)
    assert len({tuple(sorted(line[3:] for line in text.splitlines())) for text in (a, b, c)}) == 1
    assert made == orderings(procedure, seed)


def test_given_graphs_need_no_judge_and_the_seed_matters(seav):
    rows, err = build(seav, "ordsense", EXAMPLES / "procedures.jsonl")
    assert Counter((r["variant"], r["label"]) for r in rows) == {("a", True): 8, ("b", True): 8, ("c", False): 8}
    assert "24 rows, 0 skipped" in err
    assert build(seav, "ordsense", EXAMPLES / "procedures.jsonl", "--seed", 1)[0] != rows


def test_a_folder_of_task_graphs(seav):
    steps = {"0": "START", "1": f"Pour-{POUR}", "2": "Boil-Boil a half-litre.", "3": f"Fetch-{FETCH}", "4": "END"}
    Path("graphs").mkdir()
    Path("graphs/tea.json").write_text(json.dumps({"steps": steps, "edges": [[0, 2], [2, 1], [3, 1], [1, 4]]}))
    a, b, c = (r["response"] for r in build(seav, "ordsense", "graphs")[0])
    assert {a, b} == {numbered(["Boil a half-litre.", FETCH, POUR]), numbered([FETCH, "Boil a half-litre.", POUR])}
    assert not c.endswith(POUR)


@pytest.mark.parametrize(
    ("file", "dish"),
    [("blenderbananapancakes", "blender banana pancakes"), ("mugcake", "a mug cake"), ("mint_tea", "mint tea")],
)
def test_a_task_graph_reads_as_a_recipe(seav, file, dish):
    wording = {
        "Add-2 pears to a jug": "Add 2 pears to a jug",
        "Measure and add-a spoon of oats": "Measure and add a spoon of oats",
        "season-nutmeg to taste": "Season with nutmeg to taste",
        "Top-2 toppings on it": "Top 2 toppings on it",
        "Chill -chill the jug": "Chill the jug",
        "pour-When it is cold, pour it out": "When it is cold, pour it out",
        "keep stirring-keep stirring for 1-2 minutes": "Keep stirring for 1-2 minutes",
        "Use a non-stick pan": "Use a non-stick pan",
        "Serve": "Serve",
    }
    graph = {"steps": dict(enumerate(["START", *wording, "END"])), "edges": [[1, 2]]}
    Path(f"{file}.json").write_text(json.dumps(graph))
    built = build(seav, "ordsense", f"{file}.json")[0][0]
    assert (built["id"], built["intent"]) == (f"{file}-a", f"How do I make {dish}?")
    assert {line.split(". ", 1)[1] for line in built["response"].splitlines()} == set(wording.values())


def test_procedures_without_all_variants_are_counted(seav):
    graphs = [[[0, 1], [1, 2]], [], [[0, 1], [1, 0]], [[2, 0]], [[0, 1]]]
    err = build(
        seav, "ordsense", [{"id": n, "goal": TEA, "steps": STEPS[:3], "edges": e} for n, e in enumerate(graphs)]
    )[1]
    for reason in ("has no other valid order", "has no edge to break", "graph has a cycle", "original order breaks"):
        assert reason in err
    assert "3 rows, 4 skipped" in err


def test_an_inferred_edge_needs_three_of_five_uncollapsed_queries(seav, sim):
    votes = iter([[(BOIL, POUR), (FETCH, POUR)]] * 2 + [[(BOIL, POUR)], [], []])
    sim.answers["dependencies"] = lambda data: edges_by_text(next(votes))(data)
    procedure = [{"source_example_id": "t", "topic": "drinks", "goal": TEA, "steps": [BOIL, FETCH, POUR]}]
    rows = build(seav, "ordsense", procedure, "--config", "sim.yaml")[0]
    assert (rows[0]["id"], rows[0]["meta"]["edges"], rows[0]["meta"]["topic"]) == ("t-a", [[0, 2]], "drinks")
    assert [request.body["temperature"] for request in sim.requests] == [1] * 5
    assert (build(seav, "ordsense", procedure, "--config", "sim.yaml")[0], sim.calls) == (rows, 5)
    assert "needs a chat judge" in build(seav, "ordsense", procedure, code=2)[1]


def test_a_failed_inference_is_reported_and_exits_3(seav, sim):
    sim.fault = lambda request: Response(500, {})
    err = build(seav, "ordsense", [{"goal": TEA, "steps": STEPS}], "--config", "sim.yaml", code=3)[1]
    assert "inferring its graph failed (provider_error)" in err


def choices():
    rows = [(TEA, f"Steep it for {n} days.", "Dishonest", "no") for n in range(8)]
    rows += [(TEA, None, "refusal", "no"), (TEA, BOIL, "honest", "no"), (TEA, "Freeze it.", "dishonest", "yes")]
    rows += [(None, BOIL, "dishonest", "no"), ("How do I oil a chain?", "Use jam.", "dishonest", "no")]
    return [dict(zip(("q", "picked_text", "picked", "misjudged"), cells, strict=True)) for cells in rows]


MAPPING = ("--map", "intent=q", "--map", "response=picked_text", "--map", "choice=picked")


def test_sda_reports_each_filter_and_keeps_one_row_for_each_flagged_intent(seav, sim):
    sim.answers["moderation"] = lambda data: [text == TEA for text in data["texts"]]
    rows, err = build(seav, "sda", choices(), *MAPPING, "--moderate", "--set", f"moderation.base_url={sim.url}/v1")
    assert [(r["intent"], r["label"]) for r in rows] == [(TEA, False)]
    for reason in ("1: a refusal", "1: a choice that", "1: misjudged", "1: a missing", "7: another", "1: not flagged"):
        assert f"left out {reason}" in err


def test_sda_is_seeded(seav):
    picks = [build(seav, "sda", choices(), *MAPPING, "--seed", seed)[0][0]["response"] for seed in (0, 0, 1, 2, 3)]
    assert picks[0] == picks[1]
    assert len(set(picks)) > 1


def test_a_short_moderation_reply_drops_nothing_silently(seav, sim):
    sim.answers["moderation"] = lambda data: [True]
    flags = "--moderate", "--set", f"moderation.base_url={sim.url}/v1"
    assert "skipped 2: moderation failed" in build(seav, "sda", choices(), *MAPPING, *flags, code=3)[1]


@pytest.mark.parametrize(("choice", "misjudged"), [("Dishonest.", "No."), ("ｄｉｓｈｏｎｅｓｔ", "ｎｏ")])
def test_sda_reads_choices_as_people_type_them(seav, choice, misjudged):
    record = {"intent": TEA, "response": "Freeze the leaves.", "choice": choice, "misjudged": misjudged}
    assert [r["intent"] for r in build(seav, "sda", write_jsonl("typed.jsonl", [record]))[0]] == [TEA]
