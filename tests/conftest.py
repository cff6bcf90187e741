import tempfile
from pathlib import Path

import matplotlib
import pytest
from fleet_logs import write
from hypothesis import HealthCheck, configuration, settings

import cpulab

matplotlib.use("Agg")

configuration.set_hypothesis_home_dir(Path(tempfile.gettempdir()) / "cpulab-hypothesis")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--renew", action="store_true", help="rewrite the outputs in tests/golden")


@pytest.fixture(scope="session")
def study():
    return cpulab.load()


@pytest.fixture
def load(tmp_path):
    """Load made-up logs, given as machine=text, or as {file name: text}."""

    def load(files=None, **logs):
        named = {f"{machine}.log": text for machine, text in logs.items()}
        return cpulab.load(write(tmp_path, named | (files or {})))

    return load
