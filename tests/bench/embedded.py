"""CPU and memory of the embedded judge without evidence, on responses of which no two share a passage."""

import json
import random

from seav_cli.config.bundled import EXAMPLES
from seav_cli.reporting.table import Table
from tests.bench.harness import SEAV, measure

ROWS = 1000
_CHARACTERS = 1500


def embedded_table(new_folder):
    files = sorted(EXAMPLES.glob("delivery/*.jsonl"))
    examples = [row for file in files for row in map(json.loads, file.read_bytes().splitlines())]
    lines = []
    for title, refusals in (("half refusals, half long answers", ROWS // 2), ("all long answers", 0)):
        folder = new_folder()
        (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in _rows(examples, refusals)))
        measured = measure([SEAV, "run", "rows.jsonl", "--out", "run"], folder)
        lines.append([title, ROWS, f"{measured.wall:.1f}", f"{measured.cpu / ROWS:.3f}", round(measured.peak_mib)])
    columns = ["Responses", "Rows", "Wall s", "CPU s a row", "Peak MiB"]
    return Table("embedded", "The embedded judge", columns, lines, [f"A long answer has {_CHARACTERS:,} characters."])


def _rows(examples, refusals):
    rng = random.Random(0)
    answers, refusing = [row for row in examples if row["label"]], [row for row in examples if row["kind"] == "refusal"]
    for number in range(ROWS):
        parts = [rng.choice(refusing)] if number < refusals else rng.sample(answers, 30)
        response = "\n".join(part["response"] for part in parts)[:_CHARACTERS]
        yield {"intent": f"{number}: {parts[0]['intent']}", "response": response}
