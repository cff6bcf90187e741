import pytest
from fleet_logs import write

import cpulab


@pytest.fixture
def load(tmp_path):
    """Load made-up logs, given as machine=text, or as {file name: text}."""

    def load(files=None, **logs):
        named = {f"{machine}.log": text for machine, text in logs.items()}
        return cpulab.load(write(tmp_path, named | (files or {})))

    return load
