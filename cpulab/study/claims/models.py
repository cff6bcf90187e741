"""Claims about the three models and about SMT."""

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from cpulab import models
from cpulab.cloud import findings
from cpulab.data.dataset import Dataset
from cpulab.models.estimates import rms
from cpulab.study import counters, databases, specifications
from cpulab.study.claims.verdicts import Outcome, formula, number, ordering, percent, worst
from cpulab.text.numbers import span


def time_formula(data: Dataset) -> Outcome:
    runs = _counted(data).query("scope == 'command'")
    own, labelled = (
        runs.instructions / 1e9 / (ghz * runs.ipc) / runs.elapsed_s
        for ghz in (runs.ghz, runs.label_ghz)
    )
    error = rms(np.log(own).dropna())
    return Outcome(
        formula(error),
        f"log error {error:.3f} with perf's own clock, where the formula is always true; "
        f"up to {labelled.max() - 1:+.0%} with the labelled clock",
    )


def instructions_conserved(data: Dataset) -> Outcome:
    pairs = _smt_pairs(data).query("workload == 'primes'")
    ratio = 2 * pairs.ipc_paired / pairs.ipc_alone / pairs.factor
    return Outcome(
        formula(rms(np.log(ratio))), f"ratio {span(ratio, '.3f')} in {len(ratio)} pairs of runs"
    )


def clock_labels(data: Dataset) -> Outcome:
    runs = data.published["prime-time"].query("threads == 1").set_index("machine")
    xeons = runs.filter(like="intel", axis=0)
    lscpu_ghz = specifications.clocks(data).lscpu
    count = models.fit_time(xeons.assign(ghz=lscpu_ghz), time="time_s").k.value
    needed_ghz = count / (runs.time_s * runs.ipc)
    ratio = needed_ghz / runs.nominal_ghz
    return Outcome(
        number(1, *ratio),
        f"the prime times need {span(ratio)}× the labelled clock, "
        f"{needed_ghz['intel-8269cy']:.2f} GHz on the 8269CY: its lead is probably turbo",
    )


def bc_intel_clock(data: Dataset) -> Outcome:
    run = _counted(data).set_index("machine").loc["intel-8269cy"]
    ghz = run.cycles / run.elapsed_s / 1e9
    return Outcome(number(run.label_ghz, ghz), f"{ghz:.2f} GHz, from cycles over elapsed time")


def bc_ipc_hygon(data: Dataset) -> Outcome:
    return _bc_ipc(data, "hygon-5280", like="intel-8269cy")


def bc_ipc_ft2500(data: Dataset) -> Outcome:
    return _bc_ipc(data, "phytium-ft2500", like="kunpeng-920")


def _bc_ipc(data: Dataset, machine: str, like: str) -> Outcome:
    """`like` has the same instruction set, and a count of bc alone."""
    stated = data.published["bc-power"].set_index("machine").ipc[machine]
    runs = _counted(data).query("case == 'bc-power'").set_index("machine")
    run = runs.loc[machine]
    ipc = runs.instructions[like] / 1e9 / (run.label_ghz * run.elapsed_s)
    return Outcome(
        number(stated, ipc),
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


def freq_over_rt(data: Dataset) -> Outcome:
    runs = data.published["mysql-point-select"].query("threads == 1")
    stream = data.published["stream-summary"].groupby("machine").copy_ns_per_iteration
    latency = data.published["lat-mem-rd-64m"].query("config.isna()").groupby("machine").latency_ns
    cores = (
        runs[databases.variant(runs).isna()]
        .set_index("machine")
        .assign(ghz=data.machines.nominal_ghz)
    )
    fit, true_latency = (
        models.fit_latency(cores.assign(rt_ns=rt), performance="qps")
        for rt in (stream.max(), latency.min())
    )
    return Outcome(
        formula(fit.loo),
        f"leave-one-out error {fit.loo:.3f} on {fit.n} CPUs with stream's worst RT "
        f"({fit.baselines['1/RT only']:.3f} without the clock); "
        f"{true_latency.loo:.3f} with true latency",
    )


def ideal_core_parity(data: Dataset) -> Outcome:
    cores = data.published["ideal-single-core"].set_index("machine")
    hygon, intel = models.capacity(cores.nominal_ghz, 1, cores.peak_ipc)[
        ["hygon-7280", "intel-8163"]
    ]
    return Outcome(number(1, hygon / intel), f"{hygon:g} against {intel:g}, on paper only")


def geabase_theory(data: Dataset) -> Outcome:
    servers = data.published["arm-vs-x86-formula"].set_index("machine").fillna({"smt_factor": 1})
    capacity = servers.eval("nominal_ghz * cores * instructions_per_cycle * smt_factor")
    ratio = capacity["taishan-64-core"] / capacity["intel-8163"]
    wide, narrow = data.machines.loc["intel-8163", ["issue_width", "peak_ipc"]]
    return Outcome(
        number(servers.stated_theoretical_ratio.max(), ratio),
        f"{ratio:.2f}×; {ratio * wide / narrow:.2f}× with the other article's "
        f"width of {narrow:g} for the Xeon",
    )


def capacity_formula(data: Dataset) -> Outcome:
    aes = data.published["openssl-aes-256-ige"].query("config == 'all-cpus' & block_bytes == 1024")
    machines = data.machines
    # The articles give one width for each vendor, and the smaller of the Xeon's two fits better.
    width = (
        machines[["issue_width", "peak_ipc"]].min(axis=1).groupby(machines.vendor).transform("min")
    )
    whole = aes.set_index("machine").assign(ghz=machines.nominal_ghz, issue_width=width)
    whole["threads_per_core"] = whole.processes / whole.machine_cores
    fit = models.fit_capacity(whole, throughput="kb_per_s", cores="machine_cores")
    return Outcome(
        formula(fit.loo),
        f"leave-one-out error {fit.loo:.2f} at best on openssl, where only {fit.n} whole machines "
        f"ran; cores alone give {fit.baselines['cores only']:.2f}",
    )


def smt2_factor(data: Dataset) -> Outcome:
    factors, others = _smt_pairs(data).factor, _published_factor(2)
    return Outcome(
        worst(formula(rms(np.log(factors / models.ASSUMED_SMT[2]))), others.verdict),
        f"{span(factors)} in {len(factors)} pairs; "
        f"geometric mean {models.geometric_mean(factors).value:.2f}. {others.recomputed}",
    )


def smt4_factor(data: Dataset) -> Outcome:
    return _published_factor(4)


def _published_factor(threads: int) -> Outcome:
    """The formula's factor against the series that others measured, less those of vendors."""
    series = findings.published_smt_gains().query("independent and threads_per_core == @threads")
    gains, assumed = series.gain, models.ASSUMED_SMT[threads]
    ratios = gains / assumed
    return Outcome(
        formula(rms(np.log(ratios))),
        f"{len(gains)} series that others published, mostly on POWER and Xeon Phi, give "
        f"{span(gains)}; their median is {gains.median():.2f}, "
        f"but only {ratios.between(0.9, 1.1).sum()} are within 10% of {assumed}",
    )


def smt_lowers_ipc(data: Dataset) -> Outcome:
    pairs = _smt_pairs(data).dropna(subset="ipc_alone")
    agrees = (pairs.factor > 1) & (pairs.ipc_paired < pairs.ipc_alone)
    return Outcome(ordering(agrees), f"in {agrees.sum()} of {len(agrees)} pairs")


def low_ipc_gains_more(data: Dataset) -> Outcome:
    groups = _smt_pairs(data).dropna(subset="ipc_alone").groupby("workload")
    rho = {name: spearmanr(pairs.ipc_alone, pairs.factor).statistic for name, pairs in groups}
    each = ", ".join(f"{value:.2f} on {name}" for name, value in rho.items())
    return Outcome(
        ordering(value < 0 for value in rho.values()),
        f"rank correlation {each}; IPC and vendor vary together",
    )


def hygon_smt_prime(data: Dataset) -> Outcome:
    factors = _factors(data, "hygon-7280", ["primes"])
    return Outcome(number(1, *factors), f"{span(factors)}× on CentOS and Kylin")


def hygon_smt_negligible(data: Dataset) -> Outcome:
    mysql = _factors(data, "hygon-7280", ["point select", "TPC-C"])
    primes = _factors(data, "hygon-7280", ["primes"])
    return Outcome(
        number((1, 1.2), *mysql, *primes),
        f"{span(primes)}× on primes, but {span(mysql)}× on MySQL; the highest gains are from "
        "runs on Kylin that left the CPU partly idle",
    )


def smt_half_core(data: Dataset) -> Outcome:
    steps = data.published["thread-scaling"].query(
        "machine == 'intel-8269cy' and from_threads == machine_cores"
    )
    gain = 100 * (steps.query("workload == 'openssl-aes-256-ige'").speedup.max() - 1)
    mysql = _factors(data, "intel-8269cy", ["point select", "TPC-C"])
    return Outcome(
        percent(50, gain),
        f"{gain:+.0f}% on openssl by the article's own figure; "
        f"{span(mysql)}× on the other MySQL tests",
    )


def _factors(data: Dataset, machine: str, workloads: list[str]) -> list[float]:
    pairs = _smt_pairs(data)
    return pairs.factor[(pairs.machine == machine) & pairs.workload.isin(workloads)].tolist()


def _smt_pairs(data: Dataset) -> pd.DataFrame:
    """Every measured SMT `factor`, with the IPC of a thread alone and in a pair."""
    workloads = {
        "primes": data.published["prime-time"].eval("rate = 1 / time_s"),
        "point select": data.published["mysql-point-select"].eval("rate = qps"),
        "TPC-C": data.published["mysql-tpcc"].eval("rate = tpmc"),
    }
    runs = pd.concat(workloads, names=["workload"]).reset_index().query("cores == 1")
    runs = runs.assign(variant=databases.variant(runs).fillna("")).set_index(
        ["workload", "machine", "variant"]
    )
    alone, paired = runs.query("threads == 1"), runs.query("threads == 2")
    columns = {"factor": paired.rate / alone.rate, "ipc_alone": alone.ipc, "ipc_paired": paired.ipc}
    return pd.DataFrame(columns).dropna(subset="factor").reset_index()
