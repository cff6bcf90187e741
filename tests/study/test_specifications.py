import re

import pandas as pd
import pytest

from cpulab.files.bundled import bundled
from cpulab.study import memory


@pytest.mark.parametrize(
    ("machine", "config", "mem_node", "route"),
    [
        ("hygon-7280", None, 0, memory.LOCAL),
        ("hygon-7280", None, 1, memory.SAME_SOCKET),
        ("hygon-7280", None, 4, memory.OTHER_SOCKET),
        ("hygon-7280", "die-interleaving", 1, memory.OTHER_SOCKET),
        ("phytium-ft2500", "numa-off", 0, "unknown"),
        ("kunpeng-920", None, None, "unknown"),
    ],
)
def test_a_route_follows_the_run_s_own_set_up(study, machine, config, mem_node, route):
    run = pd.DataFrame([{"machine": machine, "config": config, "mem_node": mem_node}])
    routed = memory.with_routes(study, run.assign(cpu_node=0))
    assert routed["route"].fillna("unknown").item() == route


def test_the_two_hygons_have_one_family_model_and_stepping():
    """The evidence for a written verdict: these lines are in no table."""

    def identity(machine, name):
        text = (bundled("data/raw") / "logs" / machine / name).read_text(encoding="utf-8")
        return re.findall(r"^(?:CPU 系列|型号|步进)：\s*(\d+)", text, re.MULTILINE)

    assert identity("hygon-5280", "lscpu-zh.log") == ["24", "1", "1"]
    assert identity("hygon-7280", "lscpu.log") == ["24", "1", "1"]
