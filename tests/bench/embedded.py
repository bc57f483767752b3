"""CPU and memory of the embedded judge without evidence, on long responses of which no two share a passage."""

import json
import random

from seav_cli.config.bundled import EXAMPLES
from seav_cli.reporting.table import Table
from tests.bench.harness import SEAV, measure

ROWS = 1000
_CHARACTERS = 1500


def embedded_table(new_folder):
    files = sorted(EXAMPLES.glob("delivery/*.jsonl"))
    answers = [row for file in files for row in map(json.loads, file.read_bytes().splitlines()) if row["label"]]
    folder, rng = new_folder(), random.Random(0)
    with (folder / "rows.jsonl").open("w") as file:
        for number, answer in enumerate(rng.choices(answers, k=ROWS)):
            response = "\n".join(each["response"] for each in [answer, *rng.sample(answers, 30)])
            row = {"intent": f"{number}: {answer['intent']}", "response": f"Answer {number}. {response}"[:_CHARACTERS]}
            file.write(json.dumps(row) + "\n")
    measured = measure([SEAV, "run", "rows.jsonl", "--out", "run"], folder)
    figures = [ROWS, f"{measured.wall:.1f}", f"{measured.cpu / ROWS:.3f}", round(measured.peak_mib)]
    notes = [f"Each response has {_CHARACTERS:,} characters."]
    return Table("embedded", "The embedded judge", ["Rows", "Wall s", "CPU s a row", "Peak MiB"], [figures], notes)
