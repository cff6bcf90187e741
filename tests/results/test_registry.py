from cpulab import parsers
from cpulab.results.tools.registry import READERS, WITHOUT_RESULTS


def test_every_table_has_a_result_module_or_is_listed_as_having_no_results():
    assert sorted([*READERS, *WITHOUT_RESULTS]) == sorted(parsers.SCHEMAS)
