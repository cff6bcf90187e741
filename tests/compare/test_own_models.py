import numpy as np
import pytest
from cpulab.compare.threads import ladders, smt_factors
from fleet_logs import Server, oltp_intervals, primes, topology, transcript

from cpulab import compare, metrics
from cpulab.compare import series
from cpulab.compare.fits import three_models


def test_the_smt_factor_and_the_serial_share_are_recovered(load):
    server = Server(cores=16, smt_gain=1.42, serial_share=0.03)
    data = load(a=transcript(server, repeats=1, noise=0))
    results = compare.measurements(data)
    assert smt_factors(results)["factor"].tolist() == pytest.approx([1.42])
    [ladder] = ladders(data, results)
    assert ladder.rungs["count"].tolist() == [1, 2, 4, 8, 16]
    assert ladder.fit.sigma.value == pytest.approx(0.03, 1e-3)
    assert ladder.efficiency == pytest.approx(1 / 1.45, 1e-4)


def test_two_cores_are_no_smt_pair(load):
    data = load(a=topology(Server()) + primes(100) + primes(200, cpus="1-2", threads=2))
    assert smt_factors(compare.measurements(data)).empty


def test_an_unbound_ladder_stops_at_the_cores(load):
    runs = "".join(primes(100 * min(n, 9), cpus="", threads=n) for n in (1, 2, 4, 8, 16))
    data = load(a=topology(Server()) + runs)
    [ladder] = ladders(data, compare.measurements(data))
    assert (ladder.counts, ladder.rungs["count"].tolist()) == ("threads", [1, 2, 4, 8])


def attempts(data):
    return three_models(data, compare.versus(data), metrics.perf(data))


def test_the_models_fit_machines_that_obey_them(load):
    shapes = {"a": (2.0, 1, 4), "b": (3.0, 2, 8), "c": (2.5, 4, 2)}
    logs = {
        name: transcript(
            Server(cores, smt=1, nodes=1, ghz=ghz, ipc=ipc, latency_ns=400 / ipc, serial_share=0),
            repeats=1,
            noise=0,
        )
        for name, (ghz, ipc, cores) in shapes.items()
    }
    fitted = attempts(load({"machines.csv": "id,issue_width\na,1\nb,2\nc,4\n"}, **logs))
    assert [one.fit.k.value for one in fitted] == pytest.approx([12, 250 * 400, 250], 1e-4)
    assert max(one.fit.loo for one in fitted) < 1e-4


def test_configs_of_one_machine_do_not_make_a_fit(load):
    logs = {f"{n}.log": transcript(Server(cores=2, nodes=1), repeats=1, seed=n) for n in range(3)}
    manifest = "path,machine,config\n" + "".join(f"{n}.log,a,c{n}\n" for n in range(3))
    time, latency, capacity = attempts(load(logs | {"logs.csv": manifest}))
    assert time.fit is None and time.lacks.endswith("there is 1")
    assert latency.fit is None
    assert "issue_width" in capacity.lacks


def test_a_long_series_is_thinned_and_keeps_its_stall(load):
    rates = np.full(5000, 1000.0)
    rates[1234] = 10
    points = series.thinned(series.intervals(load(a=oltp_intervals(rates))))
    assert len(points) == series.MOST_POINTS
    assert points["low"].min() == 10 < 900 < points["value"].min()


@pytest.mark.parametrize(
    ("events", "quantity", "mean"),
    [
        ({"cycles": 200, "instructions": 300}, "instructions per cycle", 1.5),
        ({"page-faults": 7, "cs": 1}, "page-faults an interval", 14),
    ],
)
def test_perf_intervals_are_summed_over_the_cpus(load, events, quantity, mean):
    log = "".join(
        f"{second:6}.000100000,CPU{cpu},{count},,{event},1000000000,100.00,,\n"
        for second in (1, 2, 3)
        for event, count in events.items()
        for cpu in (0, 1)
    )
    [run] = series.summarise(series.intervals(load(a=log))).itertuples()
    assert (run.quantity, run.intervals, run.mean) == (quantity, 3, mean)
