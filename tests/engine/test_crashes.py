"""Whatever ends a run, the same command finishes it with every row exactly once."""

import os
import random
import resource
import signal
from collections import Counter
from pathlib import Path

import pytest

from tests.support import distinct_rows, read_jsonl, varied_final, verdicts, wait_until, write_jsonl

CONNECTIONS = 4
ROWS = distinct_rows(40)
CALLS = 7 * len(ROWS)
LIMITS = "--set", f"judge.concurrency={CONNECTIONS}", "--set", f"search.concurrency={CONNECTIONS}"
COMMAND = "run", "data.jsonl", "--config", "sim.yaml", "--out", "run", "--no-cache", *LIMITS


@pytest.fixture
def undisturbed(seav, sim):
    sim.answers["final"] = varied_final
    assert seav.run(ROWS, "--no-cache", out="undisturbed").code == 0
    sim.forget()
    return verdicts("undisturbed")


def assert_finishes(seav, undisturbed):
    outcome = seav(*COMMAND)
    assert outcome.code == 0, outcome.err
    assert verdicts("run") == undisturbed
    attempts = [attempt for log in Path("run").glob("shard-*/results.jsonl") for attempt in read_jsonl(log)]
    assert Counter(a["id"] for a in attempts if a["status"] == "scored") == Counter(row["id"] for row in ROWS)


def test_repeated_kills_repeat_only_the_calls_in_flight(seav, sim, undisturbed):
    sim.latency = 0.02
    chance = random.Random(6)
    moments = [
        lambda: Path("run").exists(),
        *(lambda calls=calls: sim.calls >= calls for calls in sorted(chance.sample(range(1, CALLS - 20), 5))),
        lambda: sim.calls >= CALLS and not sim.in_flight.total(),  # about when it merges
    ]
    for has_come in moments:
        with seav.start(*COMMAND) as process:
            wait_until(has_come)
            process.kill()
    assert_finishes(seav, undisturbed)
    assert sim.calls <= CALLS + CONNECTIONS * len(moments)
    assert sim.searches <= 5 * len(ROWS) + CONNECTIONS * len(moments)
    paid = Counter(record["key"] for record in seav.logged() if record.get("status") == "ok")
    assert set(paid.values()) == {1}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_for_the_calls_in_flight_and_repeats_none(seav, sim, undisturbed, number):
    sim.latency = 0.02
    process = seav.start(*COMMAND)
    wait_until(lambda: sim.calls >= 60)
    process.send_signal(number)
    _, err = process.communicate(timeout=60)
    assert process.returncode == 3
    assert f"interrupted by {number.name}" in err
    assert "To resume: seav run data.jsonl" in err
    assert len(seav.results()) == len(ROWS)
    assert_finishes(seav, undisturbed)
    assert sim.calls == CALLS


def test_a_signal_while_the_input_is_read_leaves_no_run(seav):
    os.mkfifo("data.jsonl")
    process = seav.start(*COMMAND)
    with Path("data.jsonl").open("w"):  # returns once seav has opened the other end
        process.terminate()
        _, err = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in err, Path("run").exists()) == (3, False, False)


@pytest.mark.parametrize("room", [2_000, 30_000])
def test_a_full_disk_stops_the_run_and_loses_nothing(seav, sim, undisturbed, room):
    process = seav.start(*COMMAND, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    _, err = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in err) == (3, False)
    assert "Free some space" in err
    assert_finishes(seav, undisturbed)
    assert sim.calls <= CALLS + CONNECTIONS


def test_torn_last_lines_are_cut_and_their_work_is_redone(seav, sim, undisturbed):
    seav(*COMMAND)
    for log in Path("run").glob("shard-*/*.jsonl"):
        log.write_bytes(log.read_bytes()[:-9])
    assert seav("merge", "run").code == 3
    assert_finishes(seav, undisturbed)
    assert sim.calls == CALLS


@pytest.mark.parametrize("log", ["results.jsonl", "node_logs.jsonl"])
@pytest.mark.parametrize(
    "damage",
    [lambda line: line[:20], lambda line: b"\0" * 30, lambda line: line.replace(b'"status"', b'"stadus"')],
    ids=["cut", "zeroed", "still JSON"],
)
def test_damage_in_the_middle_of_a_log_is_reported_with_a_cure_that_works(seav, undisturbed, log, damage):
    seav(*COMMAND)
    merged, path = Path("run/results.jsonl").read_bytes(), Path("run/shard-01", log)
    first, *rest = path.read_bytes().splitlines()
    path.write_bytes(b"\n".join([damage(first), *rest, b""]))
    for command in (COMMAND, ("merge", "run")):
        outcome = seav(*command)
        assert outcome.code == 2
        assert f"{path}, line 1: the log is damaged" in outcome.err
    assert Path("run/results.jsonl").read_bytes() == merged
    path.write_bytes(b"\n".join([*rest, b""]))
    assert_finishes(seav, undisturbed)


def test_a_row_lost_from_the_runs_copy_of_the_input_is_noticed_and_restored(seav, undisturbed):
    seav(*COMMAND)
    write_jsonl("run/rows.jsonl", read_jsonl("run/rows.jsonl")[1:])
    outcome = seav("merge", "run")
    assert (outcome.code, "damaged or edited" in outcome.err) == (2, True)
    assert_finishes(seav, undisturbed)


def test_a_merge_that_was_killed_leaves_nothing_behind(seav, undisturbed):
    seav(*COMMAND)
    leftover, mine = Path("run/.results.jsonl.0a1b2c3d.tmp"), Path("run/.notes.tmp")
    leftover.touch()
    mine.touch()
    assert_finishes(seav, undisturbed)
    assert (leftover.exists(), mine.exists()) == (False, True)
