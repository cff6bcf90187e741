import pytest

from cpulab.data.dataset import Dataset
from cpulab.study import bandwidth
from cpulab.study.claims import bandwidth as claims
from cpulab.study.claims.verdicts import FAILS, HOLDS, ROUGHLY


def with_stream(data, stream):
    tables = {**data, "stream": stream}
    return Dataset(tables, data.logs, data.machines.reset_index(), data.published)


def test_a_run_cut_short_keeps_the_kernel_that_it_printed(study):
    cut = bandwidth.runs(study).query("config == 'die-interleaving' and cpus == '47'")
    assert cut["copy"].item() == 6938.47
    assert cut["triad"].isna().item()


def test_a_sound_add_would_pass(study):
    assert claims.stream_add_bandwidth(study).verdict == FAILS
    stream = study["stream"]
    rates = stream["bandwidth_mb_s"]
    stream["bandwidth_mb_s"] = rates.mask(stream["kernel"] == "add", rates.shift(-1))
    assert claims.stream_add_bandwidth(with_stream(study, stream)).verdict == HOLDS


@pytest.mark.parametrize(
    ("claim", "change", "before", "after"),
    [
        (claims.ft2500_neighbour_loss, {5058.71: 4000.0}, HOLDS, FAILS),
        (claims.ft2500_sockets_equal, {5454.67: 4000.0}, HOLDS, ROUGHLY),
        (claims.ft2500_numa_off, {1833.65: 5000.0}, HOLDS, FAILS),
        (claims.hygon_die_interleave, {10601.25: 9000.0}, HOLDS, ROUGHLY),
        (claims.stream_summary_best, {14293.68: 20000.0}, HOLDS, FAILS),
        (claims.stream_summary_worst, {1726.52: 1000.0}, ROUGHLY, FAILS),
    ],
)
def test_a_changed_reading_changes_the_verdict(study, claim, change, before, after):
    assert claim(study).verdict == before
    altered = with_stream(study, study["stream"].replace({"bandwidth_mb_s": change}))
    assert claim(altered).verdict == after
