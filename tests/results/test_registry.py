import re

import cpulab_parsers as parsers
from cpulab.results.tools.registry import READERS

# They describe a machine or a run.
WITHOUT_RESULTS = (
    *("runs", "diagnostics", "perf_stat", "numa_maps"),
    *("collection_servers", "collection_sharing"),
    *("lscpu", "lscpu_nodes", "lscpu_cpus", "numa_nodes", "numa_distances", "dmidecode"),
    *("cpuinfo", "memory_modules", "governors", "kernel"),
)


def test_every_table_has_a_result_module_or_is_listed_as_having_no_results():
    assert sorted([*READERS, *WITHOUT_RESULTS]) == sorted(parsers.SCHEMAS)


def test_the_example_in_the_manual_is_the_real_code(pytestconfig):
    root = pytestconfig.rootpath
    page = (root / "docs/adding-a-parser.md").read_text(encoding="utf-8")
    blocks = re.findall(
        r"`((?:cpulab|parsers)/\S+\.\w+)`[^\n]*\n\n```\w+\n(.*?)```", page, re.DOTALL
    )
    assert len(blocks) == 4
    for path, block in blocks:
        lines = {line.strip() for line in (root / path).read_text(encoding="utf-8").splitlines()}
        assert {line.strip() for line in block.splitlines()} - lines <= {"# ..."}
