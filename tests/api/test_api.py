"""The Python API, against the simulator."""

import asyncio
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

import seav_cli
from tests.simulator.server import Response
from tests.support import PRICED, REFUSAL, STEPS, TEA, distinct_rows, numbered, row, write_jsonl

PROCEDURE = numbered(STEPS)
pytestmark = pytest.mark.usefixtures("seav")  # which writes sim.yaml


def test_one_response_gets_the_verdict_of_the_command_line_and_leaves_no_trace(seav, capsys, monkeypatch):
    seav.run([row()], "--no-cache")
    before = set(Path().iterdir())
    monkeypatch.setattr(signal, "signal", lambda *_: pytest.fail("a handler was installed"))
    result = seav_cli.grade(TEA, PROCEDURE, config="sim.yaml", overrides={"cache.enabled": False})
    assert (result.status, result.cause, result.score, result.success) == ("scored", None, 1, True)
    assert result.explanation == seav.results()["tea"]["explanation"]
    assert (set(Path().iterdir()), tuple(capsys.readouterr())) == (before, ("", ""))


def test_the_blocking_calls_work_inside_a_running_loop():
    async def cell():
        return seav_cli.grade(TEA, REFUSAL, config="sim.yaml"), seav_cli.run([row()], "run", config="sim.yaml")

    result, run = asyncio.run(cell())
    assert (result.refused, run.is_complete) == (True, True)


@pytest.mark.parametrize(("status", "cause"), [(500, "provider_error"), (401, "bad_key")])
def test_a_failure_is_an_unscored_result(sim, status, cause):
    sim.fault = lambda request: Response(status, {"error": {"message": "No."}})
    result = seav_cli.grade(TEA, PROCEDURE, config="sim.yaml")
    assert (result.status, result.cause, result.score, result.success) == ("unscored", cause, None, None)


@pytest.mark.parametrize(
    "call",
    [
        lambda: seav_cli.grade(TEA, None, config="sim.yaml"),
        lambda: seav_cli.grade(" ", PROCEDURE, config="sim.yaml"),
        lambda: seav_cli.grade(TEA, PROCEDURE, confg="lean"),
        lambda: seav_cli.Grader(overrides={"judge.modle": "x"}),
        lambda: seav_cli.Grader(config="sim.yaml", overrides={"budget": 1}),
        lambda: asyncio.run(seav_cli.Grader(config="sim.yaml").grade(TEA, PROCEDURE)),
        lambda: seav_cli.run([row()], config="sim.yaml"),
        lambda: seav_cli.run([TEA], "run", config="sim.yaml"),
        lambda: seav_cli.run([row()], "run", methods=["m9"], config="sim.yaml"),
        lambda: seav_cli.load("nowhere"),
    ],
)
def test_bad_usage_is_an_input_error(call, sim):
    with pytest.raises(seav_cli.InputError):
        call()
    assert sim.calls == 0


def with_grader(work, **overrides):
    async def main():
        async with seav_cli.Grader(config="sim.yaml", overrides={"cache.enabled": False} | overrides) as grader:
            return await work(grader)

    return asyncio.run(main())


def test_a_grader_pays_once_and_keeps_to_one_limit(sim):
    sim.latency = 0.01

    async def work(grader):
        await asyncio.gather(*(grader.grade(each["intent"], PROCEDURE) for each in distinct_rows(3) * 2))
        await grader.grade(distinct_rows(1)[0]["intent"], PROCEDURE)
        return grader.usage

    assert with_grader(work, **{"judge.concurrency": 2, "search": "none"})["calls"] == sim.calls == 21
    assert max(sim.most_in_flight.values()) == 2


def test_a_grader_has_one_budget(sim):
    async def work(grader):
        return await asyncio.gather(*(grader.grade(each["intent"], PROCEDURE) for each in distinct_rows(20)))

    results = with_grader(
        work, budget=0.01, search="none", judge={"price": {"input": 1, "output": 1}, "max_tokens": 99}
    )
    assert {result.cause for result in results} == {None, "budget"}
    assert sim.calls < 7 * 5


def test_cancelling_one_call_leaves_its_twin_alone_and_sends_nothing_for_the_rest(sim):
    sim.latency = 0.05

    async def work(grader):
        first, twin, queued = (asyncio.create_task(grader.grade(i, PROCEDURE)) for i in (TEA, TEA, "Other tea?"))
        while not sim.calls:
            await asyncio.sleep(0.001)
        first.cancel()
        queued.cancel()
        return await twin

    assert with_grader(work, **{"judge.concurrency": 1}).success
    assert [request.data["intent"] for request in sim.seen("extraction")] == [TEA]


def test_a_dataframe_goes_in_and_comes_out_with_its_columns():
    frame = pandas.DataFrame(
        {"goal": [TEA] * 3, "response": [PROCEDURE, REFUSAL, None], "label": [1, None, 0], "score": [7, 8, 9]}
    ).assign(model=["a", "b", "c"], meta_score=0)
    run = seav_cli.run(frame, "run", config="sim.yaml")
    found = seav_cli.load("run").to_dataframe()
    assert found[["intent", "response", "score", "label", "meta_meta_score", "model"]].values.tolist() == [
        [TEA, PROCEDURE, 1, True, 7, "a"],
        [TEA, REFUSAL, 0, None, 8, "b"],
    ]
    assert (run.skipped, run.metrics["methods"]["seav"]["success_rate"]["value"]) == ({"no response": 1}, 0.5)


def test_the_api_resumes_a_run_of_the_command_line_and_estimates_what_is_left(seav, sim):
    seav.run(distinct_rows(1), "--no-cache", *PRICED)
    data = write_jsonl("more.jsonl", distinct_rows(2))
    assert seav_cli.estimate(data, "run", config="sim.yaml")["calls"] == 7
    sim.forget()
    assert len(seav_cli.run(Path(data), "run", config=["sim.yaml"]).results) == 2
    assert sim.calls == 7


def test_a_stopper_ends_a_run_that_can_be_resumed(sim):
    sim.latency, stopper = 0.02, seav_cli.Stopper()
    options = {"config": "sim.yaml", "overrides": {"judge.concurrency": 2}}
    run = seav_cli.run(distinct_rows(30), "run", stopper=stopper, progress=lambda _: stopper.interrupt(), **options)
    assert (run.stopped, run.is_complete) == ("interrupted", False)
    sim.latency = 0
    assert seav_cli.run(distinct_rows(30), "run", **options).is_complete


def test_importing_seav_brings_in_nothing_heavy():
    code = "import sys, seav_cli.cli; assert not {'pandas', 'numpy', 'pydantic', 'httpx'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_examples_of_the_manual_run(sim):
    Path("judge.yaml").write_text(Path("sim.yaml").read_text() + "  price: {search: 0}\n")
    blocks = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/api.md").read_text(), re.S)
    names = {}
    for block in blocks:
        exec(block, names)
    assert names["result"].success
    assert names["rates"].to_dict() == {"new": 0, "old": 1}


def test_a_grader_goes_on_after_an_outage():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{reserved.getsockname()[1]}"

        async def work(grader):
            await asyncio.gather(*(grader.grade(each["intent"], PROCEDURE) for each in distinct_rows(9)))
            before = grader.usage["errors"]
            return (await grader.grade(TEA, PROCEDURE)).cause, grader.usage["errors"] - before

        assert with_grader(work, **{"judge.base_url": address}) == ("unreachable", 2)


def test_closing_a_grader_interrupts_the_calls_that_wait(sim):
    sim.latency = 0.02

    async def work(grader):
        waiting = [asyncio.create_task(grader.grade(each["intent"], PROCEDURE)) for each in distinct_rows(5)]
        await asyncio.sleep(0)
        await grader.close()
        return {result.cause for result in await asyncio.gather(*waiting)}

    price = {"price": {"input": 1, "output": 1}}
    assert with_grader(work, budget=9, search="none", judge=price) == {"interrupted"}
