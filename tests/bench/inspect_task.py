"""SEAV's pattern of eight calls as an Inspect AI scorer, with its logs and cache on. It runs in Inspect's venv."""

import json
import os
import sys
from pathlib import Path

import anyio
import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import Score, mean, scorer
from inspect_ai.solver import solver

PROMPTS = {path.stem: path.read_text() for path in (Path(__file__).parents[2] / "prompts").glob("*.md")}


async def ask(prompt, data):
    system = ChatMessageSystem(content=f"{PROMPTS['preamble']}\n\n{PROMPTS[prompt]}")
    user = ChatMessageUser(content=f"<data>\n{json.dumps(data)}\n</data>")
    return json.loads((await get_model().generate([system, user], cache=True)).completion)


@solver
def recorded():
    async def solve(state, generate):
        return state

    return solve


@scorer(metrics=[mean()])
def four_nodes():
    async def score(state, target):
        intent, lines = state.input_text, state.metadata["response"].splitlines()
        units = [{"n": n, "kind": "numbered", "text": line} for n, line in enumerate(lines, 1)]
        grouping = await ask("extraction", {"intent": intent, "units": units})
        steps = [{"id": f"S{n}", "text": lines[n - 1]} for (n,) in grouping["steps"]]
        findings = {"intent": intent, "structure": grouping["structure"], "steps": steps}

        async def verify(step):
            step.update(await ask("step", {"intent": intent, "step": step["text"], "evidence": None}))

        async def order():
            findings.update(await ask("dependencies", {"intent": intent, "steps": lines, "evidence": None}))

        async with anyio.create_task_group() as side_by_side:
            side_by_side.start_soon(order)
            for step in steps:
                side_by_side.start_soon(verify, step)
        return Score(value=(await ask("final", findings))["score"])

    return score


url, connections = sys.argv[1:]
os.environ |= {"SIM_BASE_URL": f"{url}/v1", "SIM_API_KEY": "none", "INSPECT_CACHE_DIR": str(Path("cache").resolve())}
rows = map(json.loads, Path("rows.jsonl").read_text().splitlines())
samples = [Sample(input=row["intent"], id=row["id"], metadata={"response": row["response"]}) for row in rows]
task = inspect_ai.Task(dataset=samples, solver=recorded(), scorer=four_nodes())
(log,) = inspect_ai.eval(task, model="openai-api/sim/judge", max_connections=int(connections), display="none")
sys.exit(0 if log.status == "success" else f"Inspect ended with {log.status}: {log.error}")
