"""Claims about the three models and about SMT."""

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from cpulab import models
from cpulab.cloud import findings
from cpulab.data.dataset import Dataset
from cpulab.models.estimates import rms
from cpulab.study import counters, specifications
from cpulab.study.claims import verdicts
from cpulab.study.claims.verdicts import UNCHECKED, Finding, written


def time_formula(data: Dataset) -> Finding:
    runs = _counted(data).query("scope == 'command'")
    own, labelled = (
        runs.instructions / 1e9 / (ghz * runs.ipc) / runs.elapsed_s
        for ghz in (runs.ghz, runs.label_ghz)
    )
    error = rms(np.log(own).dropna())
    return Finding(
        verdicts.formula(error),
        f"log error {error:.3f} with perf's own clock, where the formula is always true; "
        f"up to {labelled.max() - 1:+.0%} with the labelled clock",
    )


def instructions_conserved(data: Dataset) -> Finding:
    pairs = _smt_pairs(data).query("workload == 'primes'")
    ratio = 2 * pairs.ipc_paired / pairs.ipc_alone / pairs.factor
    return Finding(
        verdicts.formula(rms(np.log(ratio))),
        f"ratio {ratio.min():.3f} to {ratio.max():.3f} in {len(ratio)} pairs of runs",
    )


def clock_labels(data: Dataset) -> Finding:
    runs = data.published["prime-time"].query("threads == 1").set_index("machine")
    xeons = runs.filter(like="intel", axis=0)
    lscpu_ghz = specifications.clocks(data).lscpu
    count = models.fit_time(xeons.assign(ghz=lscpu_ghz), time="time_s").k.value
    needed_ghz = count / (runs.time_s * runs.ipc)
    ratio = needed_ghz / runs.nominal_ghz
    return Finding(
        verdicts.number(1, *ratio),
        f"the prime times need {ratio.min():.2f}× to {ratio.max():.2f}× the labelled clock, "
        f"{needed_ghz['intel-8269cy']:.2f} GHz on the 8269CY: its lead is probably turbo",
    )


def bc_intel_clock(data: Dataset) -> Finding:
    run = _counted(data).set_index("machine").loc["intel-8269cy"]
    ghz = run.cycles / run.elapsed_s / 1e9
    return Finding(
        verdicts.number(run.label_ghz, ghz), f"{ghz:.2f} GHz, from cycles over elapsed time"
    )


def bc_ipc_hygon(data: Dataset) -> Finding:
    return _bc_ipc(data, "hygon-5280", like="intel-8269cy")


def bc_ipc_ft2500(data: Dataset) -> Finding:
    return _bc_ipc(data, "phytium-ft2500", like="kunpeng-920")


def _bc_ipc(data: Dataset, machine: str, like: str) -> Finding:
    """`like` has the same instruction set, and a count of bc alone."""
    stated = data.published["bc-power"].set_index("machine").ipc[machine]
    runs = _counted(data).query("case == 'bc-power'").set_index("machine")
    run = runs.loc[machine]
    ipc = runs.instructions[like] / 1e9 / (run.label_ghz * run.elapsed_s)
    return Finding(
        verdicts.number(stated, ipc),
        f"about {ipc:.1f}, given bc's instruction count on a like CPU; "
        f"perf's scope was {run.scope}, with {run.busy_cpus:.1f} CPUs busy",
    )


def _counted(data: Dataset) -> pd.DataFrame:
    runs = counters.runs(data).query("case in ('bc-power', 'nop-loop')")
    published_s = runs.machine.map(data.published["bc-power"].set_index("machine").time_s)
    return runs.assign(
        label_ghz=runs.machine.map(data.machines.nominal_ghz),
        elapsed_s=runs.elapsed_s.fillna(published_s),  # one log ends before its time
    )


def freq_over_rt(data: Dataset) -> Finding:
    runs = data.published["mysql-point-select"].query("threads == 1")
    stream = data.published["stream-summary"].groupby("machine").copy_ns_per_iteration
    latency = data.published["lat-mem-rd-64m"].query("config.isna()").groupby("machine").latency_ns
    cores = runs[_variant(runs) == ""].set_index("machine").assign(ghz=data.machines.nominal_ghz)
    fit, true_latency = (
        models.fit_latency(cores.assign(rt_ns=rt), performance="qps")
        for rt in (stream.max(), latency.min())
    )
    return Finding(
        verdicts.formula(fit.loo),
        f"leave-one-out error {fit.loo:.3f} on {fit.n} CPUs with stream's worst RT "
        f"({fit.baselines['1/RT only']:.3f} without the clock); "
        f"{true_latency.loo:.3f} with true latency",
    )


def peak_ipc(data: Dataset) -> Finding:
    return written(
        UNCHECKED, "no log reaches these peaks, and the articles give one Xeon two widths"
    )


def ideal_core_parity(data: Dataset) -> Finding:
    cores = data.published["ideal-single-core"].set_index("machine")
    hygon, intel = models.capacity(cores.nominal_ghz, 1, cores.peak_ipc)[
        ["hygon-7280", "intel-8163"]
    ]
    return Finding(verdicts.number(1, hygon / intel), f"{hygon:g} against {intel:g}, on paper only")


def geabase_theory(data: Dataset) -> Finding:
    servers = data.published["arm-vs-x86-formula"].set_index("machine").fillna({"smt_factor": 1})
    capacity = servers.eval("nominal_ghz * cores * instructions_per_cycle * smt_factor")
    ratio = capacity["taishan-64-core"] / capacity["intel-8163"]
    wide, narrow = data.machines.loc["intel-8163", ["issue_width", "peak_ipc"]]
    return Finding(
        verdicts.number(servers.stated_theoretical_ratio.max(), ratio),
        f"{ratio:.2f}×; {ratio * wide / narrow:.2f}× with the other article's "
        f"width of {narrow:g} for the Xeon",
    )


def geabase_measured(data: Dataset) -> Finding:
    return written(UNCHECKED, "the article gives the ratio alone, with no log or throughput")


def capacity_formula(data: Dataset) -> Finding:
    aes = data.published["openssl-aes-256-ige"].query("config == 'all-cpus' & block_bytes == 1024")
    machines = data.machines
    # The articles give one width for each vendor, and the smaller of the Xeon's two fits better.
    width = (
        machines[["issue_width", "peak_ipc"]].min(axis=1).groupby(machines.vendor).transform("min")
    )
    whole = aes.set_index("machine").assign(ghz=machines.nominal_ghz, issue_width=width)
    whole["threads_per_core"] = whole.processes / whole.machine_cores
    fit = models.fit_capacity(whole, throughput="kb_per_s", cores="machine_cores")
    return Finding(
        verdicts.formula(fit.loo),
        f"leave-one-out error {fit.loo:.2f} at best on openssl, where only {fit.n} whole machines "
        f"ran; cores alone give {fit.baselines['cores only']:.2f}",
    )


def smt2_factor(data: Dataset) -> Finding:
    factors, others = _smt_pairs(data).factor, _published_factor(2)
    return Finding(
        verdicts.worst(
            verdicts.formula(rms(np.log(factors / models.ASSUMED_SMT[2]))), others.verdict
        ),
        f"{factors.min():.2f} to {factors.max():.2f} in {len(factors)} pairs; "
        f"geometric mean {models.geometric_mean(factors).value:.2f}. {others.recomputed}",
    )


def smt4_factor(data: Dataset) -> Finding:
    return _published_factor(4)


def _published_factor(threads: int) -> Finding:
    """The formula's factor against the series that others measured, less those of vendors."""
    series = findings.published_smt_gains().query("independent and threads_per_core == @threads")
    gains, assumed = series.gain, models.ASSUMED_SMT[threads]
    ratios = gains / assumed
    return Finding(
        verdicts.formula(rms(np.log(ratios))),
        f"{len(gains)} series that others published, mostly on POWER and Xeon Phi, give "
        f"{gains.min():.2f} to {gains.max():.2f}; their median is {gains.median():.2f}, "
        f"but only {ratios.between(0.9, 1.1).sum()} are within 10% of {assumed}",
    )


def smt_lowers_ipc(data: Dataset) -> Finding:
    pairs = _smt_pairs(data).dropna(subset="ipc_alone")
    agrees = (pairs.factor > 1) & (pairs.ipc_paired < pairs.ipc_alone)
    return Finding(verdicts.ordering(agrees), f"in {agrees.sum()} of {len(agrees)} pairs")


def low_ipc_gains_more(data: Dataset) -> Finding:
    groups = _smt_pairs(data).dropna(subset="ipc_alone").groupby("workload")
    rho = {name: spearmanr(pairs.ipc_alone, pairs.factor).statistic for name, pairs in groups}
    listed = ", ".join(f"{value:.2f} on {name}" for name, value in rho.items())
    return Finding(
        verdicts.ordering(value < 0 for value in rho.values()),
        f"rank correlation {listed}; IPC and vendor vary together",
    )


def hygon_smt_prime(data: Dataset) -> Finding:
    factors = _factors(data, "hygon-7280", ["primes"])
    return Finding(verdicts.number(1, *factors), f"{_span(factors)} on CentOS and Kylin")


def hygon_smt_negligible(data: Dataset) -> Finding:
    mysql = _factors(data, "hygon-7280", ["point select", "TPC-C"])
    primes = _factors(data, "hygon-7280", ["primes"])
    return Finding(
        verdicts.number((1, 1.2), *mysql, *primes),
        f"{_span(primes)} on primes, but {_span(mysql)} on MySQL; the highest gains are from "
        "runs on Kylin that left the CPU partly idle",
    )


def smt_half_core(data: Dataset) -> Finding:
    steps = data.published["thread-scaling"].query(
        "machine == 'intel-8269cy' and from_threads == machine_cores"
    )
    gain = 100 * (steps.query("workload == 'openssl-aes-256-ige'").speedup.max() - 1)
    mysql = _factors(data, "intel-8269cy", ["point select", "TPC-C"])
    return Finding(
        verdicts.percent_change(50, gain),
        f"{gain:+.0f}% on openssl by the article's own figure; "
        f"{_span(mysql)} on the other MySQL tests",
    )


def _factors(data: Dataset, machine: str, workloads: list[str]) -> list[float]:
    pairs = _smt_pairs(data)
    return pairs.factor[(pairs.machine == machine) & pairs.workload.isin(workloads)].tolist()


def _span(factors: list[float]) -> str:
    return f"{min(factors):.2f}× to {max(factors):.2f}×"


def _smt_pairs(data: Dataset) -> pd.DataFrame:
    """Every measured SMT `factor`, with the IPC of a thread alone and in a pair."""
    workloads = {
        "primes": data.published["prime-time"].eval("rate = 1 / time_s"),
        "point select": data.published["mysql-point-select"].eval("rate = qps"),
        "TPC-C": data.published["mysql-tpcc"].eval("rate = tpmc"),
    }
    runs = pd.concat(workloads, names=["workload"]).reset_index().query("cores == 1")
    runs = runs.assign(variant=_variant(runs)).set_index(["workload", "machine", "variant"])
    alone, paired = runs.query("threads == 1"), runs.query("threads == 2")
    columns = {"factor": paired.rate / alone.rate, "ipc_alone": alone.ipc, "ipc_paired": paired.ipc}
    return pd.DataFrame(columns).dropna(subset="factor").reset_index()


def _variant(runs: pd.DataFrame) -> pd.Series:
    """The software that sets a row apart from its machine's usual one, or an empty text."""
    software = runs.os.fillna("") + runs.database_build.fillna("")
    return software.str.extract("(Kylin|XDB)", expand=False).fillna("")
