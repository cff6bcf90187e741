"""Notebook 04: its values, its fixed sentences, and its other settings."""

import pytest
from notebook_runs import run


@pytest.fixture(scope="module")
def nb():
    return run("04")


def test_the_xeon_8269cy_copies_fastest_and_the_two_hygons_follow(nb):
    assert nb.says("a core of the Xeon 8269CY copies fastest, and the two Hygons follow")
    fastest = nb["routes"]["Own node"].nlargest(3).index
    assert list(fastest) == ["intel-8269cy", "hygon-5280", "hygon-7280"]


def test_the_other_socket_costs_a_quarter_a_half_and_two_thirds(nb):
    assert nb.says("a quarter of its speed, Hygon and Kunpeng about half, and the FT2500 over two")
    lost = nb["lost_pct"]
    assert lost.filter(like="intel").between(20, 30).all()
    assert lost.filter(regex="hygon|kunpeng").between(44, 56).all()
    assert round(lost["phytium-ft2500"]) == 69


def test_the_comparison_and_the_summary_have_the_same_value_for_each_machine(nb):
    assert nb.says("the slowest remote memory, which here is always on the other socket")
    slowest = nb["usual"].query("route == 'Other socket'").groupby("machine")["copy"].min()
    assert nb["routes"]["Other socket"].to_dict() == slowest.to_dict()
    assert slowest.to_dict() == nb["worst"].set_index("machine")["copy"].to_dict()


def test_the_run_without_a_usable_command_is_the_kunpengs_fastest(nb):
    assert nb.says("because it is the fastest")
    kunpeng = nb["runs"].query("machine == 'kunpeng-920'")
    unknown = kunpeng[kunpeng.mem_node.isna()]
    assert (
        list(unknown["copy"]) == [kunpeng["copy"].max()] == [kunpeng["copy"].iloc[0]] == [8700.75]
    )


def test_four_rows_of_the_published_summary_differ_from_their_logs(nb):
    assert nb.says("a slower run than its summary's worst for the Kunpeng, and a faster one")
    gaps = nb["summary"].set_index(["machine", "case"]).gap_pct
    assert gaps[gaps.abs() > 1].round(1).to_dict() == {
        ("intel-e5-2682v4", "best"): -2.1,
        ("hygon-7280", "worst"): -1.3,
        ("kunpeng-920", "worst"): 5.8,
        ("phytium-ft2500", "worst"): -10.4,
    }


def test_the_summary_takes_the_extremes_of_the_usual_bios_settings(nb):
    times = nb["summary"].groupby("machine").ns_per_iteration.agg(list)
    assert times["phytium-ft2500"] == [2.84, 9.27]  # not the 2.75 of the other host
    assert times["kunpeng-920"] == [1.84, 4.10]
    assert times["hygon-7280"] == [1.38, 2.55]


def test_on_all_but_the_hygons_a_whole_array_fits_in_the_l3(nb, study):
    assert nb.says("No machine meets the rule. On all but the Hygons a whole array fits in the L3")
    assert study["runs"].query("tool == 'stream'").command.str.contains("-M 64M").all()
    times = nb["times_l3"]
    assert times.max() < 4
    assert list(times.index[times > 1]) == ["hygon-7280", "hygon-5280"]


def test_streams_latency_is_only_the_bandwidth_inverted(nb):
    assert nb.says("is only the bandwidth inverted")
    assert nb["misses_ns"].notna().all()
    assert nb["misses_ns"].max() <= 0.006


def test_add_is_faster_in_every_run(nb):
    assert nb.says("Add is faster in every run")
    assert nb["add_over_triad"].min() > 1


def test_both_hygons_beat_the_xeon_on_triad(nb):
    assert nb.says("both Hygons beat it on triad")
    triad = nb["local"].triad
    assert triad.filter(like="hygon").min() > triad["intel-8269cy"]


def test_copy_slows_at_each_of_five_distances_but_not_in_proportion(nb):
    assert nb.says(
        "five distances. Copy gets slower at each step, but much less than in proportion"
    )
    copy = nb["by_distance"]["copy"]
    assert len(copy) == 5
    assert copy.is_monotonic_decreasing
    assert (copy[10] / copy.iloc[1:] < 0.6 * copy.index[1:] / 10).all()


@pytest.mark.parametrize("kernel", ["copy", "scale", "triad"])
def test_interleaving_costs_the_first_die_and_helps_the_others(nb, kernel):
    assert nb.says("A program that fits on one die is faster without it")
    off = nb["off"]
    change = (nb["on"][kernel] / off[kernel] - 1).groupby(off.route).mean()
    assert change["Own node"] < 0 < change["Same socket"]


def test_with_numa_off_copy_was_as_slow_as_from_the_other_socket(nb):
    assert nb.says("copy was about as slow as it is from the other socket")
    on, off, far = nb["numa"].loc["copy"]
    assert (on, off) == (5817.09, 1833.65)
    assert off == pytest.approx(far, rel=0.07)


def test_the_epyc_has_the_most_bandwidth_and_the_xeon_the_slowest_walk(nb):
    assert nb.says("The EPYC has the most bandwidth in it, and the Xeon 8163 the slowest walk")
    table = nb["unnamed"].set_index("machine")
    assert list(table[["bandwidth_mib_s", "array_walk_ms"]].idxmax()) == ["amd-7h12", "intel-8163"]


def test_another_kernel_and_no_inferred_run():
    nb = run("04", KERNEL="triad", UNKNOWN_RUN_IS_LOCAL=False)
    figure = nb.shown["bandwidth-placement"]
    assert "23% to 68%" in figure.title
    assert "triad" in figure.subtitle
    assert figure.note is None
    assert "kunpeng-920" not in nb["lost_pct"].dropna()
    assert (
        "the first die by 6%, and speeds up the others by 26%"
        in nb.shown["bandwidth-die-interleaving"].title
    )
