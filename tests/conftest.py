import os

import pytest
from hypothesis import HealthCheck, settings

from tests.simulator import Simulator
from tests.support import KEY, Seav

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEAV_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TEST_KEY", KEY)
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_BEDROCK"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def sim():
    with Simulator().running() as simulator:
        yield simulator


@pytest.fixture
def seav(private_workspace, sim, monkeypatch, capsys):
    return Seav(sim, monkeypatch, capsys)
