import pytest

from cpulab.data.dataset import Dataset
from cpulab.study import bandwidth, specifications
from cpulab.study.claims import bandwidth as claims
from cpulab.study.claims.verdicts import FAILS, HOLDS, ROUGHLY


def with_stream(data, stream):
    tables = {**data, "stream": stream}
    return Dataset(tables, data.logs, data.machines.reset_index(), data.published)


def test_a_run_cut_short_keeps_the_kernel_that_it_printed(study):
    cut = bandwidth.runs(study).query("config == 'die-interleaving' and cpus == '47'")
    assert cut["copy"].item() == 6938.47
    assert cut["triad"].isna().item()


def test_only_the_run_with_an_impossible_command_is_presumed_local(study):
    presumed = bandwidth.runs(study).query("is_presumed")
    assert presumed[["copy", "route"]].to_numpy().tolist() == [[8700.75, specifications.LOCAL]]


def test_the_summary_takes_the_extremes_of_the_usual_set_up(study):
    times = bandwidth.summary(study).set_index(["machine", "case"])["copy_ns_per_iteration"]
    assert list(times["phytium-ft2500"]) == [2.84, 9.27]  # not the 2.75 of the other host
    assert list(times["kunpeng-920"]) == [1.84, 4.10]
    assert list(times["hygon-7280"]) == [1.38, 2.55]


def test_four_rows_of_the_published_summary_differ_from_their_logs(study):
    cells = bandwidth.summary_differences(study)
    assert set(zip(cells["Machine"], cells["Case"], strict=True)) == {
        ("intel-e5-2682v4", "best"),
        ("hygon-7280", "worst"),
        ("kunpeng-920", "worst"),
        ("phytium-ft2500", "worst"),
    }


def test_interleaving_is_compared_on_the_cpus_that_ran_in_both_modes(study):
    rates = bandwidth.die_interleaving(study).pivot(index="cpu", columns="mode", values="copy")
    assert list(rates.index) == [7, 15, 23, 31, 39]
    assert list(rates.loc[15]) == [9591.77, 10601.25]


def test_numa_off_is_set_against_the_run_of_the_same_screenshot(study):
    copy = bandwidth.numa_on_and_off(study).loc["copy"]
    assert list(copy) == pytest.approx([5817.09, 1833.65, 3.172], abs=0.001)


def test_only_the_hygons_arrays_outgrow_their_l3(study):
    fits = bandwidth.fits_in_cache(study)
    assert list(fits.index[~fits]) == ["hygon-7280", "hygon-5280"]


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
