"""A run that is not finished or not merged is never shown as complete."""

import shutil
from pathlib import Path

import pytest

import seav_cli
from seav_cli.store.folder import RunFolder
from tests.support import distinct_rows


@pytest.fixture
def killed(seav):
    """As a kill leaves a finished run that was resumed on more rows: new rows, and the old logs and results."""
    assert seav.run(distinct_rows(2)).code == 0
    shutil.copytree("run", "old")
    assert seav.run(distinct_rows(5)).code == 0
    for old in [*Path("old").rglob("results.jsonl"), Path("old/history.jsonl")]:
        shutil.copy(old, "run" / old.relative_to("old"))


def contents():
    return {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}


@pytest.mark.usefixtures("killed")
def test_every_view_gives_the_true_state_and_only_reads(seav):
    before, folder = contents(), RunFolder(Path("run"))
    with folder.shared_files_lock(), folder.holding([0]):  # as a running job would
        for path in ("run", "run/results.jsonl"):
            found = seav("metrics", path, "--format", "json").json["methods"]["seav"]
            assert (found["n"], found["unscored_by_cause"]) == (5, {"not_attempted": 3})
        shown = seav("metrics", "run")
        assert "not finished, with 3 rows still to attempt" in shown.out
        assert "not merged" in shown.err
        assert seav("report", "run").code == 0
        assert "not finished, with 3 rows" in Path("report.html").read_text()
        assert seav("show", "run", "r4", "--json").json["results"][0]["cause"] == "not_attempted"
        run = seav_cli.load("run")
        assert (run.is_complete, len(run.results), run.metrics["methods"]["seav"]["unscored"]) == (False, 5, 3)
    assert contents() == before


def test_a_run_with_no_merged_results_is_read_from_its_logs(seav):
    seav.run(distinct_rows(2))
    Path("run/results.jsonl").unlink()
    assert seav_cli.load("run").is_complete
    assert seav("metrics", "run", "run", "--format", "json").json["methods"]["seav"]["scored"] == 2
    assert f"{Path('run').resolve()}: no row has" in seav("show", "run", "r9").err
