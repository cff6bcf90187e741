"""The first screen, for logs whose right answer is known."""

import shutil

import pytest
from cpulab.report.facts import Facts
from fleet_logs import TWO_SWEEPS, Server, chase, primes, sweep, timed, topology, write

import cpulab
from cpulab.compare.sizing import Demand
from cpulab.report import answer, gate
from cpulab.report.sections import BUILDERS


def first_screen(data, *demand, **options):
    facts = Facts(data, demand=Demand(*demand), **options)
    sections = [BUILDERS[name](facts) for name in ("sizing", "comparison")]
    return answer.build(facts, sections)


def times(*seconds):
    return "".join(map(timed, seconds))


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    return cpulab.load(write(tmp_path_factory.mktemp("sweeps"), TWO_SWEEPS))


def test_a_target_gives_which_how_many_and_at_what_cost(two):
    choice, against, caveat = first_screen(two, 5, 100_000, 30).findings
    assert choice.startswith("Buy wide: it takes 12 servers costing 9.6 to carry")
    assert "p95 latency within 5 ms" in choice and "12,000 queries/s at 16 threads" in choice
    assert against.startswith("Next is fast, with 16 servers costing 16: the first gives 1.63×")
    assert "t test on logarithms, 3 runs against 3" in against
    assert "under 1.8 ms, fast gives more for its price" in caveat


def test_whole_servers_can_make_the_worse_value_the_cheaper(load):
    prices = {"machines.csv": "id,price\nfast,$1/hr\nwide,$1.20/hr\n"}
    choice, against, caveat = first_screen(load(TWO_SWEEPS | prices), None, 9000).findings
    assert choice.startswith("Buy fast: it takes 1 server costing $1 per hour")
    assert "only 0.89× as much" in against and "servers come whole" in against
    assert "depends on the latency limit" not in caveat


def test_a_limit_that_nothing_meets_buys_nothing(two):
    screen = first_screen(two, 0.5, 100_000)
    text, _ = screen.findings
    assert text.startswith("No measured point is within the limit") and "1 ms, on fast" in text
    assert screen.plots[0].title == "No set-up answers within 0.5 ms"


def test_a_limit_on_two_percentiles_is_the_caveat(load):
    other = TWO_SWEEPS["wide.log"].replace("95th percentile", "99th percentile")
    caveat = first_screen(load(TWO_SWEEPS | {"wide.log": other}), 5).findings[-1]
    assert caveat.endswith("p99 latency on wide and p95 latency on fast.")


def test_a_sweep_is_judged_at_its_peak_and_says_so(two):
    claim, sure, caveat = first_screen(two).findings
    assert claim.startswith("wide is faster than fast at sysbench oltp_point_select, each at its")
    assert "1.35× as fast as fast" in sure and "For its price of 0.8, wide gives the most" in sure
    assert "fast leads at 1, 2, 4 and 8 threads; wide leads at 16 and 32 threads" in caveat


def test_equal_machines_are_not_told_apart(load):
    points = {1: (1000, 1), 2: (1900, 1), 4: (2000, 2), 8: (2000, 4)}
    more = {threads: (1.01 * qps, ms) for threads, (qps, ms) in points.items()}
    prices = {"machines.csv": "id,price\na,1\nb,1\n"}
    data = load(prices, a=sweep(points, step=0.03), b=sweep(more, step=0.03))
    assert "comes first, but not surely" in first_screen(data, 5, 10_000).findings[0]
    assert first_screen(data).findings[0].startswith("There is no clear difference between")


def test_a_longer_time_reads_as_a_loss(load):
    data = load(old=times(18.6, 18.7, 18.5), new=times(24.6, 24.5, 24.7))
    claim, sure, caveat = first_screen(data).findings
    assert claim == "old is faster than new at “make -j8”: 18.60 s against 24.60."
    assert sure.startswith("new is 0.76× as fast as old (95% interval 0.75× to 0.76×")
    assert "may be the day's" in caveat


def test_a_tiny_gap_is_the_same_for_practical_purposes(load):
    data = load(a=times(10, 10.01, 10.02), b=times(10.05, 10.06, 10.07))
    assert "the same, for practical purposes" in first_screen(data).findings[0]


@pytest.mark.parametrize("others", [{}, {"b": timed(3)}], ids=["alone", "nothing in common"])
def test_with_nothing_to_compare_there_is_a_picture_and_a_command(load, others):
    facts = Facts(load(a=primes(100), **others))
    comparison = BUILDERS["comparison"](facts)
    assert answer.build(facts, [comparison]).plots[0].title.startswith("What ")
    [commands] = (table.frame for table in comparison.tables if table.name == "to-compare")
    assert any("sysbench cpu --cpu-max-prime=10000" in text for text in commands["Command"])


def test_one_memory_latency_leads_and_no_two_rows_share_a_name(load):
    runs = chase(90) + chase(140, binding="numactl -C 1 -m 1") + chase(9, options="")
    log = topology(Server()) + runs + primes(9) + primes(5, limit=20000)
    facts = Facts(load(a=log, b=log))
    assert [facts.titles[kind].partition(" (")[0] for kind in facts.shared] == [
        "Memory latency, one core, local memory",
        *["sysbench cpu, one core"] * 2,
    ]
    assert len(set(facts.titles.values())) == len(facts.titles)


def test_the_gate_stops_a_loss_and_a_crash_but_not_noise(load):
    base = times(10, 10.1, 9.9)
    crash = timed(1).replace("\n", "\nSegmentation fault\n", 1)
    data = load(old=base, slow=times(12, 12.1, 11.9), noisy=times(9, 10.5, 12), broken=crash)
    assert gate.failures(Facts(data)) == [
        "slow is worse than old at make -j8: 0.83× as fast",
        "broken has a failed run, and no make -j8",
    ]


@pytest.fixture(scope="module")
def three(tmp_path_factory, pytestconfig):
    """Three of the study's folders, without the manifest that tells their configs apart."""
    folder = tmp_path_factory.mktemp("three")
    for name in ("hygon-7280", "intel-8269cy", "kunpeng-920"):
        shutil.copytree(pytestconfig.rootpath / "data/raw/logs" / name, folder / name)
    return Facts(cpulab.load(folder))


def test_one_quantity_has_one_value(three):
    [numa] = (t.frame for t in BUILDERS["numa"](three).tables if t.name == "numa-bandwidth")
    xeon = numa.set_index("Set-up").loc["intel-8269cy"]
    rows = three.versus.query("machine == 'intel-8269cy' and benchmark == 'Stream triad'")
    compared = rows.set_index("placement")["median"].round()
    assert xeon["Local"] == compared["one core, local memory"] == 15692
    assert xeon["Slowest remote"] == compared["one core, slowest remote memory"] == 12025


def test_runs_of_two_configurations_are_flagged_and_not_pooled(three):
    rows = three.versus.query("machine == 'hygon-7280' and benchmark == 'Stream triad'")
    assert set(rows["files"]) == {1}
    assert all("mixed-configurations" in flags for flags in rows["flags"])


def test_a_run_gets_the_listing_that_its_binding_fits(three):
    messages = three.found.query("source == 'kunpeng-920/stream.log'")["message"]
    assert sum("names node 7, but the machine has only 0-3" in text for text in messages) == 1
    assert not any("-m 7" in text or "node 1-3" in text for text in messages)
    machines = BUILDERS["machines"](three).tables[0].frame.set_index("Set-up")
    assert machines.loc["kunpeng-920", "NUMA nodes"] == "1 or 4"


def test_a_time_cites_its_own_line(three, pytestconfig):
    row = three.versus.query("machine == 'intel-8269cy' and unit == 's'").iloc[0]
    log = pytestconfig.rootpath / "data/raw/logs" / row.source
    lines = log.read_text(encoding="utf-8").splitlines()
    assert "seconds time elapsed" in lines[row.line - 1]
