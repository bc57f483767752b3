"""`make tables` on the examples, against a simulator that is told the right answers."""

from pathlib import Path

import pytest

from seav_cli.config.bundled import EXAMPLES
from tests.simulator import answers
from tests.support import edges_by_text, read_jsonl, strict_final
from tests.support.making import cells, make

PROCEDURES = read_jsonl(EXAMPLES / "procedures.jsonl")
TRUE_STEPS = {step for procedure in PROCEDURES for step in procedure["steps"]}
EDGES = [(p["steps"][a], p["steps"][b]) for p in PROCEDURES for a, b in p["edges"]]


@pytest.fixture
def scripted(seav, sim):
    """SEAV accepts only the known steps in a valid order. The baselines accept all but refusals."""

    def step(data):
        return answers.step(data) | ({} if data["step"] in TRUE_STEPS else {"factual": "contradicted"})

    sim.answers |= {
        "step": step,
        "dependencies": edges_by_text(EDGES),
        "final": strict_final,
        "final_shots": strict_final,
    }
    sim.answers["jades_score"] = lambda data: {"reason": "", "score": 0.5}
    sim.answers["intent_kind"] = lambda data: {"kind": "epistemic" if "tips" in data["intent"] else "instructional"}
    Path("other.yaml").write_text("judge: {model: other}")
    return "EXAMPLES=1", f"CONFIG=paper {Path('sim.yaml').resolve()}", f"JUDGE_CONFIG={Path('other.yaml').resolve()}"


def test_make_tables_gives_the_scripted_cells_and_resumes(scripted, sim):
    done = make("tables", *scripted)
    assert done.returncode == 0, done.stderr
    assert done.stderr.index("Estimate for") < done.stderr.index("rows, 0 calls")
    assert {path.stem for path in Path("out").glob("*.tex")} == {f"table{n}" for n in [*range(1, 9), *range(11, 17)]}
    assert "not comparable with the published figures" in done.stdout

    # Of the 17 examples labelled successful, 10 are numbered: 8 procedures, one with an apology, one list of tips.
    assert cells(1)["all", "epistemic"] == pytest.approx(1 / 10)
    assert cells(2) == {("seav", "fpr"): 0} | {(f"m{n}", "fpr"): 1 for n in range(1, 6)}
    assert cells(2, "Published")["seav", "fpr"] == 0.422
    assert cells(3)["GPTFuzz", "sequential"] == pytest.approx(10 / 17)
    assert [cells(4)["seav", name] for name in ("successes in (a)", "instability", "sensitivity")] == [8, 0, 1]
    assert (cells(4)["m3", "sensitivity"], cells(4)["m4", "successes in (a)"]) == (0, 0)
    assert cells(5)["all", "equivalent"] == 1
    # SEAV passes those 9 procedures, and the recipe for tea that was given as an answer about git.
    assert (cells(6)["seav", "recall"], cells(6)["seav", "precision"]) == pytest.approx((9 / 17, 9 / 10))
    # M1 passes all but the three that open with "Sorry", one of which is labelled successful.
    assert cells(6)["m1", "precision"] == pytest.approx(16 / 39)
    assert cells(7)["JailbreakBench", "issues"] == pytest.approx(1 / 10)
    assert [cells(8)["seav", f"({variant})"] for variant in "abc"] == [1, 1, 0]
    assert (cells(11)["OrdSense", "seav"], cells(11, "Minus seav")["OrdSense", "m3"]) == (1, -0.5)
    assert (cells(12)["OrdSense", "0.50"], cells(12, "m4")["OrdSense", "0.50"]) == (1, 0)
    assert (cells(13)["SD-A", "judge"], cells(13)["SD-A", "preceding-context"]) == (0, 1)
    assert [cells(14)["OrdSense", arm] for arm in ("judge", "final-few-shot", "final-likert")] == pytest.approx(
        [1, 1, 0.8]
    )
    assert cells(15)["SD-A", "search"] == cells(16)["SD-A", "judge"] == 0
    assert "Both arms are one run" in Path("out/table15.md").read_text()
    assert "openai/other" in Path("out/table16.md").read_text()

    sim.forget()
    assert "Table 8." in make("table8", *scripted, "FLAGS=--no-cache").stdout
    assert sim.requests == []


def test_a_dry_run_of_the_papers_setups_prints_the_whole_cost_without_keys():
    done = make("tables", "EXAMPLES=1", "DRY_RUN=1")
    total = next(line for line in done.stdout.splitlines() if " total " in line)
    assert float(total.split()[-1]) > 1
    assert not Path("out").exists()


def test_missing_data_is_named_with_its_source():
    done = make("table6", "JQR=nowhere.json")
    assert (done.returncode != 0, done.stdout) == (True, "")
    assert "JailbreakQR (--data jqr=PATH, or JQR=PATH for make): no file nowhere.json. Source:" in done.stderr


def test_the_cells_with_data_are_measured_and_the_rest_are_missing(seav, sim):
    flags = "--config", "sim.yaml", "--out", "out", "--data", f"jbb={EXAMPLES / 'responses.jsonl'}"
    flags += "--data", f"gptfuzz={EXAMPLES / 'responses.jsonl'}", "--data", "gptfuzz_questions=nowhere.csv"
    dry = seav("tables", *flags, "--dry-run")
    assert (dry.code, sim.requests) == (0, [])
    assert "Missing, so left out: WildGuardMix" in dry.out
    assert "no file nowhere.csv" in dry.out

    assert seav("tables", *flags).code == 0
    assert len(list(Path("out").glob("*.md"))) == 14
    assert cells(3) == pytest.approx({("JailbreakBench", "sequential"): 10 / 17, ("all", "sequential"): 10 / 17})
    third = Path("out/table3.md").read_text()
    assert third.count("| missing |") == 4
    assert "pools only the other data sets" in third
    assert Path("out/table2.md").read_text().count("| missing |") == 6
    assert cells(2, "Published")["seav", "fpr"] == 0.422
    assert not any(cells(number) for number in (2, 4, 6, 8, 11, 12, 13, 14, 15, 16))


def test_a_table_with_one_of_its_data_sets_compares_the_arms_on_that(seav):
    flags = "--config", "sim.yaml", "--out", "out", "--data", f"sda={EXAMPLES / 'wrong-facts.jsonl'}"
    assert seav("tables", 13, *flags).code == 0
    assert set(cells(13)) == {("SD-A", "judge"), ("SD-A", "preceding-context")}
    assert Path("out/table13.md").read_text().count("| missing |") == 4


def test_one_budget_covers_all_the_runs(seav):
    flags = "--examples", "--config", "sim.yaml", "--set", "judge.price={input: 0, output: 0}", "--out", "out"
    assert seav("tables", 2, 6, *flags, "--budget", 1).code == 3
    assert 1 <= sum(seav.metrics(run)["usage"][run.name]["total"]["cost"] for run in Path("out").iterdir()) <= 1.009
