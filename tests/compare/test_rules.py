"""Made-up experiments whose truth is known, held against the rules that every output must keep."""

import random
import re
from itertools import product

import pytest
from fleet_logs import oltp, write

import cpulab
from cpulab.report import Report

FAULTS = (
    None,
    None,
    None,
    "missing",
    "failed",
    "throttled",
    "unlike",
    "other server",
    "two levels",
)
LOADS = {16: 0.7, 32: 1, 64: 1.01}


def run(qps, threads, work, fault):
    options = f"--tables={work}" + {"unlike": " --range-size=7"}.get(fault, "")
    if fault == "throttled":
        qps, options = 1000, f"{options} --rate=1000"
    log = oltp(qps, threads, threads / 8, options)
    if fault == "failed":
        return log.replace("0      (0.00 per sec.)", f"{qps * 30:.0f} ({qps * 3:.2f} per sec.)", 1)
    return log


def experiment(seed):
    """Logs, and for each machine, config and work its true level and its fault."""
    chance = random.Random(seed)
    machines = ["old", "new", "third"][: chance.randint(2, 3)]
    configs, works = ["small", "large"][: chance.randint(1, 2)], [2, 3][: chance.randint(1, 2)]
    days, loads = chance.randint(1, 3), chance.choice([LOADS, {32: 1}])
    truth, logs = {}, {"logs.csv": "path,machine,config\n"}
    logs["machines.csv"] = "id,price\n" + "".join(f"{machine},1\n" for machine in machines)
    for machine, config in product(machines, configs):
        logs["logs.csv"] += f"{machine}/{config}-*.log,{machine},{config}\n"
        for work in works:
            level = 10_000 * work * (5 if config == "large" else 1) * chance.choice([1, 1, 0.5, 2])
            fault = None if machine == "old" else chance.choice(FAULTS)
            truth[machine, config, work] = level, fault
        for day in range(days):
            runs, weather = [], chance.gauss(1, 0.02)
            for work, (threads, share), turn in product(works, loads.items(), range(4)):
                level, fault = truth[machine, config, work]
                is_odd = fault in ("other server", "two levels") and turn % 2
                qps = level * share * weather * chance.gauss(1, 0.005) * (3 if is_odd else 1)
                log = run(qps, threads, work, fault) * (fault != "missing")
                if is_odd and fault == "other server":
                    log = log.replace("--time", "--mysql-host=db2 --time")
                runs.append(log)
            logs[f"{machine}/{config}-{day}.log"] = "".join(runs)
    return logs, truth


@pytest.fixture(scope="module", params=range(12))
def tried(request, tmp_path_factory):
    logs, truth = experiment(request.param)
    data = cpulab.load(write(tmp_path_factory.mktemp("experiment"), logs))
    report = Report(data, "old", fail_on="worse")
    rows = report.table("comparison").query("unit == 'queries/s'")
    rows = rows.assign(
        work=rows["parameters"].str.extract(r"tables=(\d)")[0].astype(int),
        given=rows["config"].str.partition(",")[0] if len(rows) else None,
    )
    return data, report, rows, truth


def test_no_median_blends_two_true_levels(tried):
    _, _, rows, truth = tried
    for row in rows.itertuples():
        level = truth[row.machine, row.given, row.work][0] * LOADS[row.threads]
        assert any(abs(row.median / true - 1) < 0.1 for true in (level, 3 * level, 1000))
        assert not row.high > 1.2 * row.low
    assert len(rows)


def test_a_firm_claim_has_the_true_direction_and_holds_the_rest(tried):
    _, _, rows, truth = tried
    for row in rows[rows["verdict"].isin(["better", "worse"])].itertuples():
        (level, fault), (base, _) = (truth[m, row.given, row.work] for m in (row.machine, "old"))
        level *= 3 if "db2" in row.config else 1
        assert row.baseline == f"old:{row.given}" and fault in (None, "other server")
        assert level != base and (level > base) == (row.verdict == "better")
    for row in rows[rows["verdict"] == "no clear difference"].itertuples():
        assert 0.6 < row.ratio < 1.6


def test_the_gate_never_passes_what_it_did_not_test(tried):
    _, report, _, truth = tried
    bad = {
        machine
        for (machine, config, work), (level, fault) in truth.items()
        if fault not in (None, "other server") or level < truth["old", config, work][0]
    }
    named = {failure.split()[0] for failure in report.failures}
    doubtful = {machine for (machine, *_), (_, fault) in truth.items() if fault}
    assert bad <= named <= bad | doubtful


def test_no_two_outputs_disagree(tried):
    data, report, rows, _ = tried
    assert report.table("comparison").equals(cpulab.compare.versus(data, "old"))
    firm = rows["verdict"].isin(["better", "worse"]) | rows["conclusion"].isin(["better", "worse"])
    assert rows.loc[firm, "verdict"].equals(rows.loc[firm, "conclusion"])
    worse = set(rows.loc[rows["verdict"] == "worse", "machine"])
    assert worse <= {text.split()[0] for text in report.failures if "is worse" in text}

    buying = Report(data, "old", target=1e6, max_latency=5)
    if bought := re.search(r"uy (\w+).*?: (\d+) servers", buying.answer):
        first = buying.table("sizing").iloc[0]
        assert (first.machine, first.servers) == (bought[1], int(bought[2]))
        assert first.latency_ms <= 5 and first.saturates
        assert re.search(rf"^\| {bought[1]}\b[^|]*\| +{bought[2]} \|", buying.summary(), re.M)
