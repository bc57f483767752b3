"""--shard I/N, as the jobs of an array run it."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seav_cli.calls.budget import shard_budgets
from tests.support import PRICED, distinct_rows, varied_final, verdicts, write_jsonl

ROWS = distinct_rows(24)


def test_jobs_that_start_together_give_the_verdicts_of_one_run(seav, sim):
    sim.answers["final"] = varied_final
    seav.run(ROWS, "--no-cache", out="whole")
    sim.forget()
    sim.most_in_flight.clear()
    sim.latency = 0.01
    command = "run", write_jsonl("data.jsonl", ROWS), "--config", "sim.yaml", "--out", "run", "--no-cache"
    jobs = [seav.start(*command, "--set", "judge.concurrency=6", "--shard", f"{n}/3") for n in range(3)]
    errors = [job.communicate(timeout=90)[1] for job in jobs]
    assert [job.returncode for job in jobs] == [0, 0, 0], errors
    assert verdicts("run") == verdicts("whole")
    assert sim.calls == 7 * len(ROWS)
    assert sim.most_in_flight["judge"] <= 6


def test_a_job_takes_its_part_of_the_connections_and_the_merge_names_the_rest(seav, sim):
    sim.latency = 0.01
    outcome = seav.run(ROWS, "--shard", "1/3", "--set", "judge.concurrency=6")
    assert (outcome.code, outcome.out, sim.most_in_flight["judge"]) == (0, "", 2)
    assert "Shards still to finish: 0, 2." in outcome.err
    merged = seav("merge", "run")
    assert merged.code == 3
    assert [f"--shard {n}/3" in merged.err for n in range(3)] == [True, False, True]
    assert {result["cause"] for result in seav.results().values()} == {None, "not_attempted"}


def test_fail_above_waits_for_the_last_shard(seav):
    rows = distinct_rows(12, label=True)
    codes = [seav.run(rows, "--shard", f"{n}/2", "--fail-above", 0.5, command="reeval").code for n in range(2)]
    assert codes == [0, 4]


@pytest.mark.parametrize(
    "flags",
    [
        *(("--shard", given) for given in ("4/4", "-1/4", "1", "a/b", "0/0", "0/999")),
        ("--shard", "0/2", "--shards", "3"),
        ("--shard", "0/2", "--set", "shards=3"),
        ("--shard", "0/2", "--scheduler", "tcp://127.0.0.1:1"),
    ],
)
def test_a_wrong_shard_is_refused_before_anything_is_made(seav, flags):
    outcome = seav.run(ROWS, *flags)
    assert (outcome.code, "--shard" in outcome.err, Path("run").exists()) == (2, True, False)


def test_another_number_of_shards_is_refused(seav):
    seav.run(ROWS[:2], "--shard", "0/2")
    assert "has 2 shards, not 3" in seav.run(ROWS[:2], "--shard", "0/3").err


def test_the_jobs_together_cross_the_budget_by_one_call_at_most(seav):
    assert [seav.run(ROWS, *PRICED, "--budget", 0.06, "--shard", f"{n}/4").code for n in range(4)] == [3] * 4
    costs = [record["cost"] for record in seav.logged() if record.get("cost")]
    assert 0.03 < sum(costs) <= 0.06 + max(costs)


def test_a_shard_that_has_spent_more_leaves_less_to_the_others():
    assert shard_budgets(8, [0, 0, 0, 0]) == [2, 2, 2, 2]
    assert shard_budgets(8, [5, 0, 0.5, 0]) == [5, 1, 1, 1]
    assert shard_budgets(8, [5, 4, 0, 0]) == [5, 4, 0, 0]


@given(st.integers(0, 100), st.lists(st.integers(0, 50), min_size=1, max_size=6))
def test_the_parts_add_up_to_the_budget_and_stay_put_while_they_are_spent(cap, spent):
    parts = shard_budgets(cap, spent)
    assert sum(parts) == pytest.approx(max(cap, sum(spent)))
    assert shard_budgets(cap, [parts[0], *spent[1:]]) == pytest.approx(parts)
