import matplotlib.pyplot as plt
import pandas as pd
import pytest

from cpulab import plots


@pytest.fixture(autouse=True)
def two_machines():
    plots.use_machines(pd.DataFrame({"display_name": ["Alpha", "Beta"]}, ["a", "b"]))
    yield
    plt.close("all")
