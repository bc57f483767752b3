"""Runs a table's Makefile target into ./out, and reads its cells."""

import csv
import os
import subprocess
import sys
from pathlib import Path


def make(target, *variables):
    checkout, seav = Path(__file__).parents[2], Path(sys.executable).with_name("seav")
    command = ["make", "-s", "-C", checkout, "-o", "install", target, f"SEAV={seav}", f"OUT={Path('out').resolve()}"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return subprocess.run([*command, *variables], capture_output=True, text=True, env=env)


def cells(number, metric="Measured"):
    with Path(f"out/table{number}.csv").open() as file:
        found = [
            line
            for line in csv.DictReader(file)
            if line["metric"] == metric and line["value"] not in ("", "not known", "missing")
        ]
    return {(line["name"], line["subset"]): float(line["value"]) for line in found}
