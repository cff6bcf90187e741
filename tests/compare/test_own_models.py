"""The frame of set-ups, and the fits and series behind the report, on machines of known truth."""

import re

import numpy as np
import pytest
from fleet_logs import TWO_SWEEPS, Server, counters, oltp_intervals, primes, topology, transcript

from cpulab import compare, models, pitfalls
from cpulab import study as the_study
from cpulab.compare import fits, series
from cpulab.compare.analysis import Analysis
from cpulab.compare.scaling import ladders, smt_gains
from cpulab.files.bundled import bundled


def ladders_of(data):
    return [own for own in ladders(Analysis(data).hosts.sweeps) if not own.sweep.work.follows]


def smt_factors(data):
    analysis = Analysis(data)
    return [gain.ratio for gain in smt_gains(analysis.repeats, analysis.options)]


def test_the_smt_factor_and_the_serial_share_are_recovered(load):
    data = load(
        a=transcript(Server(cores=16, smt_gain=1.42, serial_share=0.03), repeats=1, noise=0)
    )
    assert smt_factors(data) == pytest.approx([1.42])
    [ladder] = ladders_of(data)
    assert ladder.counts == [1, 2, 4, 8, 16]
    assert ladder.fit.sigma.value == pytest.approx(0.03, 1e-3)
    assert ladder.efficiency == pytest.approx(1 / 1.45, 1e-4)


def test_two_cores_are_no_smt_pair(load):
    log = topology(Server()) + primes(100) + primes(200, cpus="1-2", threads=2)
    assert smt_factors(load(a=log)) == []


def test_an_unbound_ladder_stops_at_the_cores(load):
    runs = "".join(primes(100 * min(n, 9), cpus="", threads=n) for n in (1, 2, 4, 8, 16))
    [ladder] = ladders_of(load(a=topology(Server()) + runs))
    assert (ladder.counted, ladder.counts) == ("threads", [1, 2, 4, 8])


def test_a_database_scales_up_to_the_cores_that_the_manifest_gives(load):
    tops = {own.sweep.setup.machine: own.counts[-1] for own in ladders_of(load(TWO_SWEEPS))}
    assert tops == {"fast": 8, "wide": 16}


def test_ladders_under_two_environments_are_not_averaged(load):
    def ladder(rate, prefix):
        runs = (primes(rate * n, cpus=f"0-{n - 1}", threads=n) for n in (1, 2, 4))
        return "".join(run.replace("$ ", f"$ {prefix}", 1) for run in runs)

    log = topology(Server()) + ladder(1000, "") + ladder(1500, "LD_PRELOAD=fast.so ")
    medians = [[rung.median for rung in own.rungs] for own in ladders_of(load(a=log))]
    assert medians == [[1000, 2000, 4000], [1500, 3000, 6000]]


def test_the_models_fit_the_setups_of_machines_that_obey_them(load):
    shapes = {"a": (2.0, 1, 4), "b": (3.0, 2, 8), "c": (2.5, 4, 2)}
    logs = {
        name: transcript(
            Server(cores, smt=1, nodes=1, ghz=ghz, ipc=ipc, latency_ns=400 / ipc, serial_share=0),
            repeats=1,
            noise=0,
        )
        for name, (ghz, ipc, cores) in shapes.items()
    }
    # Each gets a cipher of its own, which leaves the primes as the test that all ran.
    logs = {name: re.sub("(?i)aes-256-gcm", name, log) for name, log in logs.items()}
    setups = compare.setups(load({"machines.csv": "id,issue_width\na,1\nb,2\nc,4\n"}, **logs))
    fitted = [fit(setups) for fit in (models.fit_time, models.fit_latency, models.fit_capacity)]
    assert [fit.k.value for fit in fitted] == pytest.approx([12, 250 * 400, 250], 1e-4)
    assert max(fit.loo for fit in fitted) < 1e-4


def test_a_column_holds_one_test_and_keeps_its_flags(load):
    data = load(
        a=topology(Server()) + primes(100, cpus="99"),
        b=primes(200) + counters(3, 2),
        c=primes(20, limit=50_000) + counters(3, 1, program="./other"),
        d=counters(2, 1),
    )
    setups = compare.setups(data).set_index("setup")
    assert setups["performance"].dropna().to_dict() == {"a": 100, "b": 200}
    assert setups["performance_flags"].dropna().to_dict() == {"a": "impossible-binding", "b": ""}
    assert setups["ipc"].dropna().to_dict() == pytest.approx({"b": 2, "d": 1})


def test_the_clock_comes_from_the_best_evidence(load):
    bare = topology(Server()).replace(" @ 3.00GHz", "")
    data = load(
        counted=topology(Server()) + counters(3.4, 1),
        labelled=topology(Server()) + primes(1),
        virtual=bare.replace("L1d", "BogoMIPS:            5200.00\nL1d") + primes(2),
        unknown=bare + primes(3),
    )
    clocks = compare.setups(data).set_index("setup")["ghz"].dropna().to_dict()
    assert clocks == pytest.approx({"counted": 3.4, "labelled": 3, "virtual": 2.6}, 1e-4)


def test_joining_the_setups_neither_adds_a_row_nor_drops_one(study):
    setups = compare.setups(study)
    for rows in (study["stream"], compare.measurements(study)):
        assert len(rows.merge(setups, on="setup", validate="many_to_one")) == len(rows) > 0


@pytest.mark.parametrize(("top", "k"), [(16, 10), (2, None)])
def test_capacity_is_fitted_from_a_manifest_alone_if_the_load_filled_the_machine(load, top, k):
    sheet = "id,cores,threads_per_core,nominal_ghz\na,8,1,2\nb,16,1,2.5\nc,4,2,3\n"
    rows = "".join(
        f"{machine},app,{threads},{share * peak}\n"
        for machine, peak in {"a": 160, "b": 400, "c": 156}.items()
        for threads, share in ((1, 0.5), (top, 1))
    )
    data = load({"machines.csv": sheet, "results.csv": "machine,benchmark,threads,value\n" + rows})
    fit = fits.fit(fits.model_rows(compare.setups(data), "capacity"), "capacity")
    assert (fit and round(fit.k.value, 6)) == k


def test_configs_of_one_machine_count_once(load):
    logs = {f"{n}.log": transcript(Server(cores=2, nodes=1), repeats=1, seed=n) for n in range(3)}
    manifest = "path,machine,config\n" + "".join(f"{n}.log,a,c{n}\n" for n in range(3))
    setups = compare.setups(load(logs | {"logs.csv": manifest}))
    assert [len(fits.model_rows(setups, model)) for model in fits.MODELS] == [1, 1, 1]


def test_the_studys_rows_give_its_fits():
    setups = the_study.setups()
    found = {model: fits.fit(fits.model_rows(setups, model), model) for model in fits.MODELS}
    assert [fit.n for fit in found.values()] == [3, 4, 3]
    assert found["latency"].loo == pytest.approx(0.10, abs=0.01)  # as in notebook 11


def test_a_machine_of_the_study_is_known_by_its_logs_and_not_by_its_name(load):
    log = (bundled("data/raw") / "logs/hygon-5280/stream.log").read_text("utf-8")
    setups = the_study.setups(load({"kunpeng-920.log": primes(1000), "mine.log": log}))
    assert {"kunpeng-920", "study/kunpeng-920"} <= {*setups["setup"]}
    assert "study/hygon-5280" not in {*setups["setup"]}
    # The study counted primes for 10 s, and the column is in its unit.
    assert setups.set_index("setup").loc["kunpeng-920", "performance"] == 10_000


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
