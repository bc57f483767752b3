"""The typed records of a run folder."""

import json
from pathlib import Path

import pytest

from seav_cli.store.schema import Result
from tests.support import read_jsonl, row, write_jsonl


def test_a_result_holds_every_key_that_a_run_writes(seav):
    seav.run([row(label=True, cook="Ada")])
    (line,) = read_jsonl("run/results.jsonl")
    assert line.items() <= Result.model_validate(line).model_dump(mode="json").items()


def test_a_result_needs_three_keys_and_an_unscored_one_has_no_score():
    assert Result.model_validate({"id": 7, "method": "m", "status": "scored", "new": 1}).explanation == {}
    unscored = Result(id="a", method="m", status="unscored", score=0, success=False)
    assert (unscored.score, unscored.success) == (None, None)


@pytest.mark.parametrize("log", ["results", "node_logs"])
def test_a_value_of_the_wrong_type_is_damage(seav, log):
    seav.run([row()])
    file = next(path for path in Path("run").glob(f"shard-*/{log}.jsonl") if path.stat().st_size)
    write_jsonl(file, [record | {"time": "noon"} for record in read_jsonl(file)])
    outcome = seav("merge", "run")
    assert (outcome.code, "line 1: the log is damaged" in outcome.err) == (2, True)


def test_a_manifest_without_its_methods_is_damaged(seav):
    seav.run([row()])
    file = Path("run/manifest.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"methods": None}))
    outcome = seav("merge", "run")
    assert (outcome.code, "manifest.json: damaged" in outcome.err) == (2, True)
