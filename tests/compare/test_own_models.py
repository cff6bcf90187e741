import numpy as np
import pytest
from fleet_logs import TWO_SWEEPS, Server, oltp_intervals, primes, topology, transcript

from cpulab import metrics, pitfalls
from cpulab.compare import series
from cpulab.compare.analysis import Analysis
from cpulab.compare.fits import three_models
from cpulab.compare.scaling import ladders, smt_gains


def test_the_smt_factor_and_the_serial_share_are_recovered(load):
    server = Server(cores=16, smt_gain=1.42, serial_share=0.03)
    found = Analysis(load(a=transcript(server, repeats=1, noise=0)))
    assert [one.factor for one in smt_gains(found.repeats)] == pytest.approx([1.42])
    [ladder] = ladders(found.sweeps)
    assert ladder.counts == [1, 2, 4, 8, 16]
    assert ladder.fit.sigma.value == pytest.approx(0.03, 1e-3)
    assert ladder.efficiency == pytest.approx(1 / 1.45, 1e-4)


def test_two_cores_are_no_smt_pair(load):
    data = load(a=topology(Server()) + primes(100) + primes(200, cpus="1-2", threads=2))
    assert list(smt_gains(Analysis(data).repeats)) == []


def test_an_unbound_ladder_stops_at_the_cores(load):
    runs = "".join(primes(100 * min(n, 9), cpus="", threads=n) for n in (1, 2, 4, 8, 16))
    [ladder] = ladders(Analysis(load(a=topology(Server()) + runs)).sweeps)
    assert (ladder.counted, ladder.counts) == ("threads", [1, 2, 4, 8])


def test_a_database_scales_up_to_the_cores_that_the_manifest_gives(load):
    found = ladders(Analysis(load(TWO_SWEEPS)).sweeps)
    assert {one.sweep.setup.machine: one.counts[-1] for one in found} == {"fast": 8, "wide": 16}


def test_ladders_under_two_environments_are_not_averaged(load):
    def ladder(rate, prefix):
        runs = (primes(rate * n, cpus=f"0-{n - 1}", threads=n) for n in (1, 2, 4))
        return "".join(run.replace("$ ", f"$ {prefix}", 1) for run in runs)

    log = topology(Server()) + ladder(1000, "") + ladder(1500, "LD_PRELOAD=fast.so ")
    found = ladders(Analysis(load(a=log)).sweeps)
    assert [[rung.median for rung in one.rungs] for one in found] == [
        [1000, 2000, 4000],
        [1500, 3000, 6000],
    ]


def attempts(data):
    return three_models(data, Analysis(data).standings, metrics.perf(data))


def test_capacity_is_fitted_from_a_manifest_alone(load):
    sheet = "id,cores,threads_per_core,nominal_ghz\na,8,1,2\nb,16,1,2.5\nc,4,2,3\n"
    rows = "".join(
        f"{machine},app,{threads},{threads * peak}\n"
        for machine, peak in {"a": 80, "b": 200, "c": 78}.items()
        for threads in (1, 2)
    )
    results = "machine,benchmark,threads,value\n" + rows
    capacity = attempts(load({"machines.csv": sheet, "results.csv": results}))[2]
    assert capacity.fit.k.value == pytest.approx(10)
    assert "issue widths were equal" in capacity.subject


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
    assert latency.fit is None and capacity.fit is None


def test_a_long_series_is_thinned_and_keeps_its_stall(load):
    rates = np.full(5000, 1000.0)
    rates[1234] = 10
    points = series.thinned(series.intervals(load(a=oltp_intervals(rates))))
    assert len(points) == series.MAX_POINTS
    assert points["low"].min() == 10 < 900 < points["value"].min()


def test_pgbenchs_progress_is_a_series_and_is_checked(load):
    line = "progress: {}.0 s, {:.1f} tps, lat 0.500 ms stddev 0.100, 0 failed\n"
    rates = (1000, 1000, 400, 1000, 1100)
    data = load(a="$ pgbench -P 1\n" + "".join(map(line.format, range(1, 6), rates)))
    [run] = series.summarise(series.intervals(data)).itertuples()
    assert (run.quantity, run.mean) == ("transactions/s", 900)
    assert pitfalls.find(data)["code"].tolist() == ["unsteady-run"]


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
