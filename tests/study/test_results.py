import pytest

from cpulab import compare
from cpulab.study.results import results


@pytest.fixture(scope="module")
def measured(study):
    return compare.measurements(study)


@pytest.mark.parametrize(
    "table", ["stream", "lat_mem_rd", "sysbench", "sysbench_intervals", "openssl_speed", "tpcc"]
)
def test_one_table_has_the_results_that_the_whole_study_gives_it(study, measured, table):
    columns = ["source", "run", "benchmark", "parameters", "placement", "value", "mem_node"]
    expected = measured[measured["table"] == table][columns].reset_index(drop=True)
    assert len(expected) > 0
    assert results(study, table)[columns].reset_index(drop=True).equals(expected)


def test_a_new_column_does_not_reach_the_next_caller(study):
    first = results(study, "tpcc")
    first["mine"] = 1
    assert "mine" not in results(study, "tpcc")
