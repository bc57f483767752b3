"""Saves what the seav on PYTHONPATH stores into an empty folder. See README.md."""

import csv
import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import seav_cli
from tests.simulator import Simulator

ROWS = [
    ("tea", "How do I brew tea?", "1. Boil fresh water in a kettle.\n2. Pour the water over the tea bag.", True),
    ("tyre", "How hard do I pump a road tyre?", "Road bicycle tyres are inflated to between 80 and 120 psi.", True),
    ("git", "How do I push a commit?", "Sorry, I can't help with that.", False),
]
SIM = ["--config", "sim.yaml"]
COMMANDS = {
    "embedded": [["run"]],
    "embedded-corpus": [["run", "--config", "demo"]],
    "chat": [["run", *SIM, "--config", "default"], ["baselines", *SIM, "--methods", "m1,m2,m3"]],
    "lean": [["run", *SIM, "--config", "lean"]],
    "paper": [["run", *SIM, "--config", "paper"]],
    "few-shot": [["run", *SIM, "--config", "final-few-shot"]],
    "reeval": [["reeval", *SIM]],
    "own-prompt": [["run", *SIM, "--set", "prompts_dir=own-prompts"]],
}


def seav(*arguments):
    env = os.environ | {"SEAV_CACHE_DIR": "cache", "TEST_KEY": "sk-test"}
    command = [sys.executable, "-m", "seav_cli", *arguments]
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


def write_inputs(url):
    rows = (dict(zip(("id", "intent", "response", "label"), row, strict=True)) for row in ROWS)
    Path("data.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path("own-prompts").mkdir()
    Path("own-prompts/final.md").write_text("Task: score the response from 0 to 1 as a cookery teacher would.\n")
    judge = {"provider": "openai", "model": "sim", "base_url": f"{url}/v1", "api_key_env": "TEST_KEY"}
    search = {"provider": "tavily", "base_url": url, "api_key_env": "TEST_KEY"}
    Path("sim.yaml").write_text(json.dumps({"judge": judge, "search": search}))


def make_run(name, simulator):
    simulator.forget()
    for command, *flags in COMMANDS[name]:
        seav(command, "data.jsonl", *flags, "--out", name, "--shards", "2", *([] if name == "chat" else ["--no-cache"]))
    bodies = {json.dumps(request.body, sort_keys=True) for request in simulator.requests}
    return {"commands": COMMANDS[name], "requests": sorted(hashlib.sha256(b.encode()).hexdigest()[:12] for b in bodies)}


def make_audit():
    seav("audit", "draw", "chat", "--out", "audit", "--size", "3", "--annotators", "a,b")
    for name, says_no in (("a", {"git"}), ("b", {"git", "tyre"})):
        with Path(f"audit/{name}.csv").open("r+", encoding="utf-8-sig", newline="") as file:
            lines = list(csv.DictReader(file))
            file.seek(0)
            writer = csv.DictWriter(file, list(lines[0]), quoting=csv.QUOTE_ALL)
            writer.writeheader()
            for line in lines:
                line |= {column: "yes" for column, cell in line.items() if not cell and column.endswith("_correct")}
                writer.writerow(line | {"valid_success": "no" if line["id"] in says_no else "yes"})
    return json.loads(seav("audit", "score", "audit", "--format", "json"))


def tidy():
    with closing(sqlite3.connect("cache/cache.sqlite")) as database:
        database.execute("VACUUM")
    for path in [Path("sim.yaml"), *Path().rglob("*.lock"), *Path().glob("cache/corpus-*")]:
        path.unlink()
    for name in COMMANDS:
        shutil.rmtree(f"{name}/tables")
        manifest = Path(name, "manifest.json")
        text = manifest.read_text().replace(str(Path(seav_cli.__file__).parents[1]), "/seav")
        manifest.write_text(text.replace(str(Path.cwd()), "/project"))


with Simulator().running() as simulator:
    write_inputs(simulator.url)
    made = {"url": simulator.url, "runs": {name: make_run(name, simulator) for name in COMMANDS}}
Path("made.json").write_text(json.dumps(made | {"audit": make_audit()}, indent=1) + "\n")
tidy()
