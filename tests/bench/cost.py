"""What each profile uses for 1,000 rows, half of them plain refusals and half five-step procedures."""

import json

from seav_cli.reporting.table import Table
from tests.bench.harness import grade, simulator, write_rows

ROWS = 1000


def cost_table(new_folder):
    rows = []
    for profile in ("paper", "default", "lean", "quick"):
        folder = new_folder()
        write_rows(folder / "rows.jsonl", ROWS, is_refusal=lambda number: number % 2)
        with simulator(0, lifelike=True) as url:
            grade(folder, url, 16, "--config", profile)
        total = json.loads((folder / "run/metrics.json").read_text())["usage"]["run"]["total"]
        counts = (total[key] for key in ("calls", "searches", "input_tokens", "output_tokens"))
        rows.append([profile, *counts, f"{total['cost']:.2f}"])
    columns = ["Profile", "Calls", "Searches", "Tokens in", "Tokens out", "Dollars"]
    notes = ["At the list prices of Gemini 3 Flash and Tavily. In quick, one procedure in ten has a doubtful step."]
    return Table("cost", "Cost of 1,000 rows", columns, rows, notes)
