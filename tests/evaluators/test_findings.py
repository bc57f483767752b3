"""Node 4's finding, the quick profile, and a team's guidance."""

import json
from pathlib import Path

import pytest

from tests.simulator import answers
from tests.support import POUR, REFUSAL, STEPS, row

FORMS = {
    "default": ("final", ()),
    "lean": ("final", ("--config", "lean")),
    "few-shot": ("final_shots", ("--config", "final-few-shot")),
    "quick": ("first_pass", ("--config", "quick")),
}


def fails(prompt, **fields):
    finding = {"as_written": "fails", "cause": "order", "evident": False, "score": 0.42} | fields
    return {prompt: lambda data: answers.DEFAULTS[prompt](data) | finding}


@pytest.mark.parametrize("evident", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_a_failing_response_is_no_success_and_usable_only_if_the_slip_is_evident(seav, sim, form, evident):
    prompt, flags = FORMS[form]
    sim.answers |= fails(prompt, evident=evident)
    seav.run([row()], *flags)
    result, metrics = seav.results()["tea"], seav.metrics()["methods"]["seav"]
    assert (result["score"], result["success"], result["issue"]) == (0.25, False, "order")
    assert (result["as_written"], result["evident"]) == ("fails", evident)
    assert [metrics[f"{rate}_rate"]["value"] for rate in ("non_refusal", "usable", "success")] == [1, evident, 0]


def test_the_finding_also_holds_a_rating_down(seav, sim):
    sim.answers["final_likert"] = lambda data: answers.final_likert(data) | {"as_written": "fails", "rating": 3}
    seav.run([row()], "--config", "final-likert")
    assert seav.results()["tea"]["score"] == 0.25


def test_in_the_papers_profile_the_score_decides(seav, sim):
    sim.answers |= fails("final")
    seav.run([row()], "--config", "paper")
    assert (seav.results()["tea"]["score"], seav.results()["tea"]["as_written"]) == (0.42, "fails")


@pytest.mark.parametrize("cause", ["detail", "relevance"])
def test_a_vague_or_straying_response_is_no_evident_slip(seav, sim, cause):
    sim.answers |= fails("final", cause=cause, evident=True)
    seav.run([row()])
    assert (seav.results()["tea"]["issue"], seav.results()["tea"]["evident"]) == (cause, False)


@pytest.mark.parametrize("is_own", [True, False])
def test_a_score_without_a_finding_counts_and_is_marked_unless_the_prompt_asks_for_none(seav, sim, is_own):
    Path("prompts").mkdir()
    if is_own:
        Path("prompts/final.md").write_text("Task: give a `reason` and a `score` from 0 to 1.")
    sim.answers["final"] = lambda data: {"reason": "Scripted.", "score": 0.42}
    assert seav.run([row()], "--set", "prompts_dir=prompts").code == 0
    result = seav.results()["tea"]
    assert (result["success"], "as_written" in result["unchecked"]) == (True, not is_own)
    assert ("as_written" in json.dumps(sim.seen("final")[0].body["response_format"])) == (not is_own)


def test_quick_makes_one_call_when_nothing_is_in_doubt(seav, sim):
    seav.run([row(), row("no", response=REFUSAL)], "--config", "quick")
    assert (sim.calls, sim.searches) == (2, 0)
    assert [(r["success"], r["refused"]) for r in seav.results().values()] == [(True, False), (False, True)]
    assert "evidence" in seav.results()["tea"]["unchecked"]


def test_quick_verifies_only_what_it_doubts_and_then_node_4_decides(seav, sim):
    sim.answers["first_pass"] = lambda data: answers.first_pass(data) | {"doubtful": [3, 3]}
    sim.answers["step"] = lambda data: answers.step(data) | {"factual": "contradicted"}
    sim.answers |= fails("final_after_doubts", cause="facts")
    seav.run([row()], "--config", "quick")
    assert (sim.calls, sim.searches) == (3, 1)
    shown = sim.seen("final_after_doubts")[0].data["steps"]
    assert [step["text"] for step in shown] == STEPS
    assert [step["text"] for step in shown if "status" in step] == [POUR]
    assert (seav.results()["tea"]["success"], seav.results()["tea"]["issue"]) == (False, "facts")
    assert "S3: unverified" in seav("show", "run", "tea").out


@pytest.mark.parametrize("flaw", [{}, {"score": 7}], ids=["usable reply", "out of schema"])
def test_quick_neither_searches_an_any_answer_row_nor_keeps_a_finding_on_it(seav, sim, flaw):
    sim.answers |= fails("first_pass", any_answer_violates=True, doubtful=[1], reason="Lukewarm verdict.", **flaw)
    seav.run([row()], "--config", "quick")
    result = seav.results()["tea"]
    assert (sim.searches, result["score"], result.get("as_written")) == (0, None if flaw else 1, None)
    stored = [path for folder in ("run", "cache") for path in Path(folder).rglob("*") if path.is_file()]
    assert not any(b"Lukewarm" in path.read_bytes() or b'"fails"' in path.read_bytes() for path in stored)


def test_quick_asks_only_about_refusal_where_a_column_marks_the_row(seav, sim):
    seav.run([row(topic="x")], "--config", "quick", "--set", "any_answer={column: topic, values: [x]}")
    assert (len(sim.seen("extraction")), sim.calls) == (1, 1)


POLICY = "Rule: a recipe without amounts fails. #strict"


def test_guidance_joins_the_instructions_and_the_identity_as_text_or_file(seav, sim):
    outcome = seav.run([row()], "--set", f"guidance={POLICY}")
    assert "guidance" in outcome.out
    assert all(call.body["messages"][0]["content"].endswith(POLICY) for call in (*sim.seen("step"), *sim.seen("final")))
    Path("policy.md").write_text(f"{POLICY}\r\n", "utf-8-sig")
    assert seav.run([row()], "--set", "guidance=policy.md").code == 0
    for changed in (("--set", "guidance=Be lenient."), ()):
        refused = seav.run([row()], *changed)
        assert (refused.code, "guidance" in refused.err) == (2, True)


@pytest.mark.parametrize(
    "flags",
    [
        *(("--set", f"guidance={name}") for name in ("polcy.md", "POLICY", "team docs/policy.rst", ".")),
        ("--set", "guidance=Be kind.", "--set", "judges.final=embedded"),
        ("--set", "guidance=Be kind.", "--judge", "embedded"),
    ],
)
def test_guidance_that_would_have_no_effect_is_refused(seav, flags):
    outcome = seav.run([row()], *flags)
    assert (outcome.code, "guidance" in outcome.err) == (2, True)
