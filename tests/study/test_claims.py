import math

import pytest

from cpulab.data.dataset import Dataset
from cpulab.study import catalogue, claims, memory
from cpulab.study.claims import verdicts
from cpulab.study.claims.verdicts import FAILS, HOLDS, ROUGHLY, UNCHECKED

LIMITS = verdicts.Limits()


@pytest.fixture(scope="module")
def checked(study):
    return claims.check(study, LIMITS).set_index("id")


@pytest.fixture(scope="module")
def verdict_after(study):
    """A function that gives a claim's verdict with one parsed or published table changed."""
    experiments = (run for topic in claims.TOPICS for run in claims.experiments(topic))
    experiment_of = {claim.id: run for run in experiments for claim in run(study)}

    def verdict_after(name, table, change):
        tables, published = dict(study), dict(study.published)
        holder = published if table in published else tables
        holder[table] = change(holder[table].copy())
        changed = Dataset(tables, study.logs, study.machines.reset_index(), published)
        return next(c for c in experiment_of[name](changed) if c.id == name).verdict(LIMITS)

    return verdict_after


def replaced(column, old, new):
    return lambda table: table.replace({column: {old: new}})


def scaled(column, rows, times):
    def change(table):
        values = table[column].astype(float)
        return table.assign(**{column: values.mask(table.eval(rows).fillna(False), values * times)})

    return change


def reading(old, new):
    return "stream", replaced("bandwidth_mb_s", old, new)


def sound_add(stream):
    rates = stream["bandwidth_mb_s"]
    return stream.assign(bandwidth_mb_s=rates.mask(stream["kernel"] == "add", rates.shift(-1)))


def test_every_claim_has_one_verdict_and_a_reason(checked):
    assert sorted(checked.index) == sorted(catalogue.CLAIMS.index)
    assert set(checked.verdict) == set(verdicts.VERDICTS)
    assert checked.recomputed.str.len().min() > 5
    assert not checked.recomputed.str.contains(r"\bnan\b|<NA>|np\.").any()


def test_the_findings_that_a_reader_must_not_miss(checked):
    fallen = ["stream-latency-is-rt", "stream-add-bandwidth", "bc-ipc-hygon", "bc-ipc-ft2500"]
    fallen += ["clock-labels", "hygon-smt-negligible", "smt2-factor", "smt4-factor"]
    assert set(checked.verdict[[*fallen, "capacity-formula"]]) == {FAILS}
    assert checked.verdict["hygon-smt-prime"] == HOLDS


SELECTS, TPCC, LATENCY = "mysql-point-select", "mysql-tpcc", "lat-mem-rd-64m"
CHANGES = {
    "stream-add-bandwidth": ("stream", sound_add, HOLDS),
    "ft2500-neighbour-loss": (*reading(5058.71, 4000.0), FAILS),
    "ft2500-sockets-equal": (*reading(5454.67, 4000.0), ROUGHLY),
    "ft2500-numa-off": (*reading(1833.65, 5000.0), FAILS),
    "hygon-die-interleave": (*reading(10601.25, 9000.0), ROUGHLY),
    "stream-summary-best": (*reading(14293.68, 20000.0), FAILS),
    "stream-summary-worst": (*reading(1726.52, 1000.0), FAILS),
    "kunpeng-stream-command": (
        "runs",
        lambda runs: runs.assign(mem_nodes="0", policy_nodes="0"),
        HOLDS,
    ),
    "ft2500-5x-intel": (LATENCY, replaced("latency_ns", 93.107, 50.0), HOLDS),
    "hygon-cross-die": (LATENCY, replaced("latency_ns", 135.337, 200.0), FAILS),
    "cache-sizes": ("lscpu", scaled("l2_kib", "machine == 'intel-8269cy'", 0.5), FAILS),
    "ft2500-nop-ipc": ("perf_stat", scaled("value", "event == 'instructions'", 2), FAILS),
    "fleet-has-spare-cores": ("hygon-contention", replaced("service_nodes", 200, 100), HOLDS),
    "fleet-ipc-halves": ("hygon-contention", replaced("qps_per_node", 12000, 20000), FAILS),
    "oltp-doubling": ("thread-scaling", replaced("speedup", 1.5, 1.8), HOLDS),
    "tpcc-two-instances": (TPCC, scaled("tpmc", "os == 'Kylin'", 1.5), FAILS),
    "tpcc-stops-scaling": (TPCC, scaled("tpmc", "cores == 48", 1.4), FAILS),
    "kylin-slightly-slower": (TPCC, scaled("tpmc", "os == 'Kylin'", 2), FAILS),
    "xdb-16-beats-4": (SELECTS, scaled("qps", "cores == 16", 0.9), FAILS),
    "mysql-ranking": (SELECTS, scaled("qps", "machine == 'amd-7h12'", 0.9), HOLDS),
    "hygon-smt-prime": ("prime-time", scaled("time_s", "threads == 2", 0.5), FAILS),
    "amd-best-single-core": ("prime-time", replaced("time_s", 59, 80), FAILS),
    "hygon-beats-8163-prime": ("prime-time", replaced("time_s", 105, 70), FAILS),
    "hygon-beats-e5": ("prime-time", replaced("time_s", 87, 60), ROUGHLY),
    "arm-prime": ("prime-events", replaced("events", 21626, 9000), ROUGHLY),
    "bc-table": ("bc-power", replaced("ipc", 2.19, 2.5), ROUGHLY),
    "unixbench-ratios": ("unixbench", replaced("index", 1586, 1000), FAILS),
    "unixbench-whole-machine": ("unixbench", replaced("logical_cpus", 96, 48), FAILS),
    "kunpeng-cross-numa": (
        "kunpeng-numa-tpcc",
        scaled("tpmc", "config == 'cross-node'", 0.5),
        FAILS,
    ),
    "kunpeng-binary-placement": (
        "kunpeng-binary-page-cache",
        scaled("qps", "binary_node > 1", 0.5),
        FAILS,
    ),
    "kunpeng-memory-placement": (
        "kunpeng-core-and-memory-node",
        scaled("qps", "mem_node == 3", 0.5),
        FAILS,
    ),
    "nic-queues": ("ft2500-dashboard-nic-queues", scaled("value", "elapsed_s > 35", 0.5), FAILS),
    "mysql-load-even": (
        "ft2500-twelve-mysql-instances",
        scaled("value", "instance == 1", 0.5),
        FAILS,
    ),
}


@pytest.mark.parametrize("claim", CHANGES)
def test_changed_data_changes_a_verdict(verdict_after, checked, claim):
    table, change, after = CHANGES[claim]
    assert verdict_after(claim, table, change) == after != checked.verdict[claim]


@pytest.mark.parametrize("claim", ["distance-is-latency", "latmem-matches-distance"])
def test_latencies_in_proportion_to_distance_would_bear_out_a_claim(
    study, verdict_after, checked, claim
):
    rows = memory.latencies(study).dropna(subset="distance")
    ideal = rows.assign(latency_ns=10.0 * rows["distance"])
    after = verdict_after(claim, LATENCY, lambda table: ideal[table.columns])
    assert after == HOLDS != checked.verdict[claim]


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (verdicts.number(100, 105), HOLDS),
        (verdicts.number(100, 105.1), ROUGHLY),
        (verdicts.number(100, 100, 79), FAILS),
        (verdicts.number((5, math.inf), 50), HOLDS),
        (verdicts.number((5, math.inf), 4.9), HOLDS),
        (verdicts.number((5, 6), 7), ROUGHLY),
        (verdicts.number(100, math.nan), UNCHECKED),
        (verdicts.percent(10, 13), HOLDS),
        (verdicts.percent(10, 20), ROUGHLY),
        (verdicts.percent(10, -1), FAILS),
        (verdicts.formula(0.2), ROUGHLY),
        (verdicts.formula(0.21), FAILS),
        (verdicts.ordering([True, True]), HOLDS),
        (verdicts.ordering([True, False]), ROUGHLY),
        (verdicts.ordering([True, False, False]), FAILS),
        (verdicts.ordering([]), UNCHECKED),
        (verdicts.caveat(verdicts.number(100, 50)), ROUGHLY),
    ],
)
def test_the_tolerance_rule(part, expected):
    holds = verdicts.number(1, 1)  # the worst part counts
    assert verdicts.Claim("id", holds, part, holds).verdict(LIMITS) == expected
