import re
import subprocess
from pathlib import Path

from tests.simulator import Response, answers

ROOT = Path(__file__).parents[2]
PRICED = {"judge.price": {"input": 0, "output": 0}, "search.price.search": 1}
"""A search costs a dollar, and nothing else costs anything."""


def example(language, holding):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs/scorers.md").read_text(), re.M | re.S)
    [block] = [block for block in blocks if holding in block]
    return block


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def run_shell_example(holding):
    return run("sh", "-ec", example("sh", holding))


def fail_on(word, status=500):
    return lambda request: Response(status, {"error": {"message": "Broken."}}) if word in str(request.data) else None


def any_answer(data):
    return answers.extraction(data) | {"any_answer_violates": True}
