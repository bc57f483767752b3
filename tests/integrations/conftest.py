import os
import sys
from pathlib import Path

import pytest

from seav_cli.api.grader import Grader


@pytest.fixture(autouse=True)
def setting_of_the_examples(seav, monkeypatch):
    """`seav` writes sim.yaml. The examples call it judge.yaml, and run this environment's commands."""
    Path("judge.yaml").write_text(Path("sim.yaml").read_text())
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("INSPECT_DISPLAY", "none")


@pytest.fixture
def lifetime(monkeypatch):
    """Every opening and closing of a Grader, in order."""
    events = []

    def noting(name):
        real = getattr(Grader, name)

        async def method(self):
            outcome = await real(self)
            events.append(name)
            return outcome

        monkeypatch.setattr(Grader, name, method)

    noting("open")
    noting("close")
    return events
