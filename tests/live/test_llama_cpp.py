"""seav against a real OpenAI-compatible server. The model is tiny, so only the protocol is asserted."""

import json
import os
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest

from tests.live.to_gguf import write_gguf
from tests.support import BOIL, KEY, POUR, STRAIN, row, write_jsonl

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    folder = tmp_path_factory.mktemp("llama")
    write_gguf(MODEL, folder / "model.gguf")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [os.environ["LLAMA_SERVER"], "-m", folder / "model.gguf", "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", "4096", "--parallel", "2", "--api-key", KEY]
    log = folder / "server.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            assert _comes_up(f"http://127.0.0.1:{port}/health", server), log.read_text()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _comes_up(url, server):
    for _ in range(600):
        with suppress(httpx.TransportError):
            if server.poll() is not None or httpx.get(url, trust_env=False).status_code == 200:
                return server.poll() is None
        time.sleep(0.2)
    return False


def grade(seav, llama, rows, *arguments):
    judge = f"{{provider: llama.cpp, model: smol, base_url: '{llama}', api_key_env: TEST_KEY, concurrency: 2}}"
    corpus = write_jsonl("corpus.jsonl", [{"title": "Tea", "text": "Boil water and pour it on the leaves."}])
    data = write_jsonl("data.jsonl", rows)
    return seav("run", data, "--out", "run", "--corpus", corpus, "--set", f"judge={judge}", *arguments)


def narrowed(node, **properties):
    body = {"response_format": {"json_schema": {"schema": {"properties": properties}}}}
    return f"--set=judges.{node}.extra_body={json.dumps(body)}"


def test_rows_go_through_all_four_nodes(seav, llama):
    # Left alone, this model puts every unit into one step and rambles. The server is asked to enforce a
    # narrower schema, so that node 3 is reached and no reply runs into the token cap.
    brief = {"maxLength": 80}
    outcome = grade(
        seav,
        llama,
        [row("a", [BOIL, POUR]), row("b", [POUR, BOIL]), row("c", [BOIL, STRAIN])],
        narrowed(
            "extraction",
            any_answer_violates={"const": False},
            structure={"enum": ["sequential"]},
            steps={"const": [[1], [2]]},
        ),
        narrowed("steps", reason=brief, sources={"maxItems": 2}),
        narrowed("order", reason=brief),
        narrowed("final", reason=brief),
    )
    calls = [record for record in seav.logged() if record.get("service") == "judge"]
    assert {call["node"] for call in calls if call["status"] == "ok"} == {"extraction", "steps", "order", "final"}
    assert all(call["input_tokens"] and call["output_tokens"] and call["model_version"] for call in calls)
    assert {result["cause"] for result in seav.results().values()} <= {None, "invalid_reply"}
    assert outcome.code == (0 if all(result["status"] == "scored" for result in seav.results().values()) else 3)


def test_the_server_accepts_the_schema_of_node_1_as_it_is(seav, llama):
    grade(seav, llama, [row(steps=[BOIL, POUR])], "--set", "judge.max_tokens=200")
    assert seav.logged()[0]["status"] == "ok"


def test_a_real_overflow_leaves_the_row_unscored(seav, llama):
    assert grade(seav, llama, [row(response="Stir the tea well and wait. " * 600)]).code == 3
    assert seav.results()["tea"]["cause"] == "context_overflow"


def test_a_real_rejected_key_stops_the_run(seav, llama, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "not-the-right-key")
    assert "Stopped (bad_key)" in grade(seav, llama, [row()]).err
