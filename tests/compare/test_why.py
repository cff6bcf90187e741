"""A speed-up is split into factors whose true values are known."""

import math

import pytest
from fleet_logs import primes, stream, write
from why_logs import ATTACH, Cpu, database, perf, wrapped

import cpulab
from cpulab.compare.analysis import Analysis
from cpulab.compare.counted import counts_of

OLD = Cpu(busy=4, ghz=2.5, ipc=1.0, instructions=100_000)
NEW = Cpu(busy=3, ghz=3.0, ipc=1.5, instructions=125_000, cache_misses=10)
TRUTH = {"busy_cpus": 0.75, "clock": 1.2, "ipc": 1.5, "instructions": 0.8, "unexplained": 1}


def own_program(cpu):
    return "$ perf stat ./app\n" + perf(cpu, 1e6 / cpu.rate, "'./app'")


def watched(cpu, seconds=10):
    return f"$ {ATTACH} sleep {seconds}\n" + perf(cpu, seconds)


def attached(cpu, seconds=30, threads=8):
    return database(cpu.rate, threads, before=ATTACH) + perf(cpu, 30, elapsed=seconds)


def taking_turns(cpu):
    idle = cpu._replace(busy=cpu.busy / 4, ipc=2)
    return database(idle.rate, 1) + watched(idle) + database(cpu.rate, 8) + watched(cpu)


def sweep(cpu, threads, gain=1.0):
    """As the collector makes it: the counted runs have a load of their own."""
    plain = database(cpu.rate / 4, 1) + database(gain * cpu.rate, threads)
    return plain + attached(cpu, threads=threads - 1)


def for_the_user_alone(log):
    for event in ("cycles", "instructions", "-misses", "backend"):
        log = log.replace(f"{event}\n", f"{event}:u\n")
    return log


FASTER_WITHOUT_PERF = "".join(primes(1.1 * NEW.rate + n, cpus="", threads=4) for n in range(3))
# The old log, the new one, and the factors.
PAIRS = {
    "around a benchmark": (wrapped(OLD), wrapped(NEW), TRUTH),
    "around a program with no result of its own": (own_program(OLD), own_program(NEW), TRUTH),
    "on the server, in a window of its own": (
        database(OLD.rate) + watched(OLD),
        watched(NEW, 5) + database(NEW.rate),
        TRUTH,
    ),
    "on a server that was idle for the rest": (attached(OLD), attached(NEW, 45), TRUTH),
    "taking turns with the runs": (taking_turns(OLD), taking_turns(NEW), TRUTH),
    "near peaks at different loads": (
        sweep(OLD, 8),
        sweep(NEW, 32, 1.05),
        TRUTH | {"unexplained": 1.05},
    ),
    "in a slower run than the compared ones": (
        wrapped(OLD),
        wrapped(NEW) + FASTER_WITHOUT_PERF,
        TRUTH | {"unexplained": 1.1},
    ),
    "without hardware counters": (
        wrapped(OLD),
        wrapped(NEW, hardware=False),
        {"busy_cpus": 0.75, "unexplained": 1.44},
    ),
    "far from the peak": (sweep(OLD, 8), sweep(NEW, 32, 2), None),
    "for the user alone on one side": (wrapped(OLD), for_the_user_alone(wrapped(NEW)), None),
}
SOMETHING_ELSE = {
    "the client": database(OLD.rate, before="perf stat") + perf(OLD, 30, "'sysbench oltp run'"),
    "some point of a sweep": database(9, 1) + database(OLD.rate, 8) + watched(OLD),
    "several tests": stream(9000, binding="perf stat") + perf(OLD, 9, "'cpulab-probe stream'"),
    "the whole system for one thread": primes(900).replace("$ ", "$ perf stat -a ")
    + perf(OLD, 5, "'system wide'"),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    logs = {f"{name}.log": text for name, text in SOMETHING_ELSE.items()}
    for name, (old, new, _) in PAIRS.items():
        logs |= {f"old {name}.log": old, f"new {name}.log": new}
    logs["logs.csv"] = "path,machine\n*.log,*\n"
    return cpulab.load(write(tmp_path_factory.mktemp("logs"), logs))


def explained(data, name):
    analysis = Analysis(data.select([f"old {name}", f"new {name}"]))
    assert any(comparison.decision for comparison in analysis.hosts.comparisons)
    return analysis.explanations


@pytest.mark.parametrize("name", PAIRS)
def test_perf(read, name):
    found, truth = explained(read, name), PAIRS[name][2]
    assert [why.factors for why in found] == ([pytest.approx(truth, rel=1e-3)] if truth else [])
    assert all(math.prod(o.factors.values()) == pytest.approx(o.comparison.speedup) for o in found)


def test_a_sweep_is_explained_at_its_peak(read):
    (why,) = explained(read, "taking turns with the runs")
    assert why.comparison.is_peak


def test_events_are_per_operation_and_the_largest_change_leads(read):
    (why,) = explained(read, "around a benchmark")
    first, *rest = why.events
    assert first == ("cache_misses", pytest.approx(40, 1e-3), pytest.approx(10, 1e-3))
    assert {change.name: change.ratio for change in rest} == pytest.approx(
        {"context_switches": 1, "backend_stalls": 1.25 / 1.5}, 1e-3
    )


@pytest.mark.parametrize(
    ("name", "main"), [("around a benchmark", "ipc"), ("without hardware counters", None)]
)
def test_only_a_counted_factor_can_be_the_main_one(read, name, main):
    assert explained(read, name)[0].main_factor == main


@pytest.mark.parametrize("name", SOMETHING_ELSE)
def test_counts_of_something_else_explain_nothing(read, name):
    analysis = Analysis(read.select(name))
    assert analysis.results and len(analysis.data["perf_runs"])
    assert counts_of(analysis.data, analysis.results) == []
