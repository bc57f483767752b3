"""A run is made, a release changes what seav ships, and the command is repeated."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from seav_cli.engine import methods
from seav_cli.engine.manifest import identity
from tests.support import PRICED, distinct_rows, read_jsonl, write_jsonl
from tests.support.releases import NOTICE, Release, files_of

ROWS = distinct_rows(6)
SHOT = {"intent": "Toast?", "response": "Brown it.", "score": 0.5}
PASSAGE = {"title": "Tea", "text": "Boil the water for tea."}


@pytest.fixture
def release(seav, monkeypatch):
    return Release(monkeypatch)


@pytest.fixture
def reworded(seav, sim, release):
    """A run of successes, and then a new final.md under which they all fail."""
    assert seav.run(ROWS, *PRICED).code == 0
    release.reword("final")
    final = sim.answers["final"]
    sim.answers["final"] = lambda data: final(data) | {"score": 0.0}
    sim.forget()


@pytest.fixture
def identity_keys(monkeypatch):
    """Keys that a release adds to SEAV's identity."""
    keys, build = {}, methods.build_seav
    monkeypatch.setattr(methods, "build_seav", lambda s: replace(build(s), options=build(s).options | keys))
    return keys


def last_invocation():
    return read_jsonl("run/history.jsonl")[-1]


def states(seav):
    return {(result["success"], result["stale"], result.get("stale_cause")) for result in seav.results().values()}


def assert_graded_again(outcome, change):
    assert (outcome.code, NOTICE in outcome.err, change in outcome.err) == (0, True, True), outcome.err
    assert last_invocation()["attempted"] == len(ROWS)


def assert_refused(outcome, named):
    assert (outcome.code, "made differently" in outcome.err, named in outcome.err) == (2, True, True), outcome.err


def test_only_the_changed_requests_are_paid_for_and_the_flips_are_recorded(seav, sim, reworded):
    assert_graded_again(seav.run(ROWS, "--quiet", "--no-cache"), "seav: the prompt final.md changed")
    assert (sim.counts, states(seav)) == ({"final": len(ROWS)}, {(False, False, None)})
    assert last_invocation()["release_changes"] == {"seav": ["the prompt final.md changed"]}
    assert last_invocation()["flips"] == [{"id": row["id"], "method": "seav", "success": False} for row in ROWS]
    assert seav.run(ROWS, "--quiet").err == ""


def test_a_dry_run_counts_only_the_changed_requests(seav, reworded):
    before = files_of("run")
    outcome = seav.run(ROWS, "--dry-run")
    assert ("final" in outcome.out, "extraction" in outcome.out, files_of("run")) == (True, False, before)
    assert "would be made again" in outcome.err


def test_a_failed_regrade_keeps_the_verdict_as_stale(seav, sim, reworded):
    working, sim.answers["final"] = sim.answers["final"], lambda data: "Not JSON."
    assert (seav.run(ROWS).code, states(seav)) == (3, {(True, True, "invalid_reply")})
    assert (last_invocation()["flips"], seav("merge", "run").code) == ([], 3)
    sim.answers["final"] = working
    outcome = seav.run(ROWS)
    assert (outcome.code, NOTICE in outcome.err, states(seav)) == (0, False, {(False, False, None)})
    assert len(last_invocation()["flips"]) == len(ROWS)


def test_a_regrade_without_budget_leaves_every_verdict_stale(seav, sim, reworded):
    assert (seav.run(ROWS, *PRICED, "--budget", 0).code, sim.requests) == (3, [])
    assert {state[:2] for state in states(seav)} == {(True, True)}
    assert (seav.run(ROWS, *PRICED, "--budget", 5).code, states(seav)) == (0, {(False, False, None)})


def test_shard_jobs_that_start_one_after_another(seav, sim, release):
    rows = distinct_rows(12)
    seav.run(rows, "--shards", 2)
    release.reword("final")
    sim.forget()
    first = seav.run(rows, "--shard", "0/2")
    assert (first.code, NOTICE in first.err, "Shards still to finish: 1." in first.err) == (0, True, True)
    assert states(seav) == {(True, False, None), (True, True, "not_attempted")}
    merged = seav("merge", "run")
    assert (merged.code, "--shard 1/2" in merged.err, "--shard 0/2" in merged.err) == (3, True, False)
    second = seav.run(rows, "--shard", "1/2")
    assert (second.code, NOTICE in second.err, states(seav)) == (0, False, {(True, False, None)})
    assert sim.counts == {"final": len(rows)}


def test_only_methods_that_are_named_and_touched_are_graded_again(seav, sim, release):
    seav.run(ROWS, "--methods", "seav,m1,m3", command="baselines")
    for prompt in ("final", "whole"):
        release.reword(prompt)
    sim.forget()
    outcome = seav.run(ROWS, "--methods", "m1,m3", command="baselines")
    assert_graded_again(outcome, "  m1: the prompt whole.md changed")
    assert (sim.counts, "leaves seav as before" in outcome.err) == ({"whole": len(ROWS)}, True)
    assert_graded_again(seav.run(ROWS), "final.md")


def test_a_users_own_prompt_stays_theirs(seav, release):
    Path("mine").mkdir()
    Path("mine/final.md").write_text("Task: be kind.")
    own = "--set", "prompts_dir=mine"
    seav.run(ROWS, *own)
    release.reword("final")
    assert NOTICE not in seav.run(ROWS, *own).err
    release.reword("step")
    assert_refused(seav.run(ROWS), "final.md")
    Path("mine/final.md").write_text("Task: be strict.")
    assert_refused(seav.run(ROWS, *own), "final.md")
    Path("mine/final.md").write_text("Task: be kind.")
    Path("mine/step.md").write_text("Task: check it.")
    assert_refused(seav.run(ROWS, *own), "step.md")
    Path("mine/step.md").unlink()
    assert_graded_again(seav.run(ROWS, *own), "step.md changed")


@pytest.mark.parametrize(
    ("config", "key", "file", "record"),
    [("final-few-shot", "method.shots", "shots.jsonl", SHOT), ("demo", "search.corpus", "corpus.jsonl", PASSAGE)],
)
def test_bundled_data_may_change_and_a_users_own_may_not(seav, release, config, key, file, record):
    own = "--config", config, "--set", f"{key}={write_jsonl(file, [record])}"
    seav.run(ROWS, "--config", config)
    seav.run(ROWS, *own, out="own")
    release.append(f"data/examples/{file}", json.dumps(record))
    assert_refused(seav.run(ROWS, *own), key)
    assert_refused(seav.run(ROWS, "--config", config, out="own"), key)
    assert_graded_again(seav.run(ROWS, "--config", config), f"the shipped {key} changed")
    write_jsonl(file, [record, record | {"intent": "Jam?"}])
    assert_refused(seav.run(ROWS, *own, out="own"), key)


def test_a_presets_default_may_change(seav, release):
    seav.run(ROWS)
    seav.run(ROWS, "--set", "judge.temperature=0.5", out="own")
    release.presets["judge"]["openai"]["defaults"]["temperature"] = 0.125
    assert_refused(seav.run(ROWS, "--set", "judge.temperature=0.5"), "judge.temperature")
    assert_refused(seav.run(ROWS, out="own"), "judge.temperature")
    assert NOTICE not in seav.run(ROWS, "--set", "judge.temperature=0.5", out="own").err
    assert_graded_again(seav.run(ROWS), "and is now 0.125")


def test_a_profile_may_gain_and_lose_a_node_and_its_prompt(seav, release):
    seav.run(ROWS, "--config", "lean")
    seav.run(ROWS, "--config", "paper", out="other")
    release.configure("lean", detail=True)
    assert_refused(seav.run(ROWS, "--config", "paper", "--config", "detail", out="other"), "method.detail")
    assert_graded_again(seav.run(ROWS, "--config", "lean"), "the prompt detail.md is now used")
    release.configure("lean", detail=False)
    assert_graded_again(seav.run(ROWS, "--config", "lean"), "the detail node is no longer used")


@pytest.mark.parametrize(
    ("flags", "value"),
    [
        ([], True),
        (["--config", "default"], True),
        (["--config", "lean"], True),
        (["--config", "paper"], False),
        (["--config", "paper", "--config", "detail", "--set", "method.hide_order=true"], False),
    ],
)
def test_a_new_setting_takes_the_value_of_the_runs_profile(seav, flags, value):
    seav.run(ROWS, *flags)
    manifest = json.loads(Path("run/manifest.json").read_text())
    entry = manifest["methods"]["seav"]
    for keys in (entry["identity"], *entry["shipped"].values()):
        keys.pop("method.show_other_text", None)
    for log in Path("run").glob("shard-*/results.jsonl"):
        log.write_text(log.read_text().replace(entry["identity_hash"], "older"))
    entry["identity_hash"] = "older"
    Path("run/manifest.json").write_text(json.dumps(manifest))
    assert_refused(seav.run(ROWS, *flags, "--set", f"method.show_other_text={not value}"), "method.show_other_text")
    assert_graded_again(seav.run(ROWS, *flags), f"method.show_other_text is new, and is {value}")


@pytest.mark.parametrize(
    ("was", "now", "is_refused"),
    [
        (None, "shipped:b", False),
        ("shipped:a", "shipped:b", False),
        (None, "own:b", True),
        ("shipped:a", "own:b", True),
        ("own:a", "shipped:b", True),
        ("own:a", "own:b", True),
    ],
)
def test_weights_say_whose_they_are(seav, identity_keys, was, now, is_refused):
    identity_keys |= {"sieve": {"weights": was}} if was else {}
    seav.run(ROWS)
    identity_keys["sieve"] = {"weights": now}
    (assert_refused if is_refused else assert_graded_again)(seav.run(ROWS), "sieve.weights")


def test_new_rules_cost_no_call_and_an_older_seav_leaves_the_run_alone(seav, sim, monkeypatch):
    seav.run(ROWS)
    sim.forget()
    with monkeypatch.context() as newer:
        newer.setitem(identity.RULES, max(identity.RULES) + 1, "tea is steeped longer")
        assert_graded_again(seav.run(ROWS, "--no-cache"), "  seav: tea is steeped longer\n")
    assert sim.requests == []
    outcome = seav.run(ROWS)
    assert (outcome.code, "newer seav" in outcome.err) == (2, True)


def test_a_reworded_search_prompt_is_not_answered_from_the_logs(seav, sim, release):
    gemini = "--set", f"search={{provider: gemini, base_url: '{sim.url}/v1beta', api_key_env: TEST_KEY}}"
    assert seav.run(ROWS, *gemini).code == 0
    searches = last_invocation()["usage"]["searches"]
    release.reword("grounded_search")
    assert_graded_again(seav.run(ROWS, *gemini), "grounded_search.md")
    assert last_invocation()["usage"]["searches"] == searches > 0
