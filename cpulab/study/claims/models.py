"""Claims about the three models and about SMT."""

import numpy as np
from scipy.stats import spearmanr

from cpulab import models
from cpulab.data.dataset import Dataset
from cpulab.models.estimates import rms
from cpulab.study import capacity, response, timing
from cpulab.study.claims import verdicts
from cpulab.study.claims.verdicts import UNCHECKED, Finding, written


def time_formula(data: Dataset) -> Finding:
    runs = timing.label_errors(data)
    time_s = models.solve_time(instructions=runs.instructions, ghz=runs.ghz, ipc=runs.ipc)
    error = rms(np.log(time_s / runs.elapsed_s).dropna())
    return Finding(
        verdicts.formula(error),
        f"log error {error:.3f} with perf's own clock, as befits an identity; "
        f"up to {runs.error_pct.max():+.0f}% with the labelled clock",
    )


def instructions_conserved(data: Dataset) -> Finding:
    pairs = capacity.smt_pairs(data).query("workload == 'primes'")
    ratio = pairs.threads * pairs.ipc_paired / pairs.ipc_alone / pairs.factor
    return Finding(
        verdicts.formula(rms(np.log(ratio))),
        f"ratio {ratio.min():.3f} to {ratio.max():.3f} in {len(ratio)} pairs of runs",
    )


def clock_labels(data: Dataset) -> Finding:
    runs = timing.prime_runs(data)
    ratio = runs.implied_ghz / runs.label_ghz
    turbo = runs.set_index("machine").implied_ghz["intel-8269cy"]
    return Finding(
        verdicts.number(1, *ratio),
        f"the prime times need {ratio.min():.2f}× to {ratio.max():.2f}× the labelled clock, "
        f"{turbo:.2f} GHz on the 8269CY: its lead is turbo",
    )


def bc_intel_clock(data: Dataset) -> Finding:
    run = timing.counted_runs(data, "bc-power").set_index("machine").loc["intel-8269cy"]
    return Finding(
        verdicts.number(run.label_ghz, run.measured_ghz),
        f"{run.measured_ghz:.2f} GHz, from cycles over elapsed time",
    )


def bc_ipc_hygon(data: Dataset) -> Finding:
    return _bc_ipc(data, "hygon-5280")


def bc_ipc_ft2500(data: Dataset) -> Finding:
    return _bc_ipc(data, "phytium-ft2500")


def _bc_ipc(data: Dataset, machine: str) -> Finding:
    stated = data.published["bc-power"].set_index("machine").ipc[machine]
    run = timing.own_ipc(data).set_index("machine").loc[machine]
    return Finding(
        verdicts.number(stated, run.own_ipc),
        f"about {run.own_ipc:.1f}, given bc's instruction count on a like CPU; "
        f"perf's scope was {run.scope}, with {run.busy_cpus:.1f} CPUs busy",
    )


def freq_over_rt(data: Dataset) -> Finding:
    machines = response.one_core(data)
    fit, true_latency = (
        response.reference_fit(machines, rt) for rt in ("stream_max", "latency_local")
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
    stated = capacity.on_paper(data).stated_theoretical_ratio.max()
    ratio, narrow = capacity.paper_ratio(data), min(capacity.intel_widths(data))
    return Finding(
        verdicts.number(stated, ratio),
        f"{ratio:.2f}×; {capacity.paper_ratio(data, narrow):.2f}× with the other article's "
        f"width of {narrow} for the Xeon",
    )


def geabase_measured(data: Dataset) -> Finding:
    return written(UNCHECKED, "the article gives the ratio alone, with no log or throughput")


def capacity_formula(data: Dataset) -> Finding:
    best = (
        capacity.every_fit(data)
        .query("case == 'openssl, whole machine'")
        .nsmallest(1, "LOO")
        .iloc[0]
    )
    return Finding(
        verdicts.formula(best["LOO"]),
        f"leave-one-out error {best['LOO']:.2f} at best on the whole-machine openssl results; "
        f"cores alone give {best['LOO, cores only']:.2f}",
    )


def smt2_factor(data: Dataset) -> Finding:
    pairs = capacity.smt_pairs(data)
    return Finding(
        verdicts.formula(rms(np.log(pairs.factor / pairs.assumed))),
        f"{pairs.factor.min():.2f} to {pairs.factor.max():.2f} in {len(pairs)} pairs; "
        f"geometric mean {models.geometric_mean(pairs.factor).value:.2f}",
    )


def smt4_factor(data: Dataset) -> Finding:
    return written(UNCHECKED, "an assumption: no machine in the study has four threads a core")


def smt_lowers_ipc(data: Dataset) -> Finding:
    pairs = capacity.smt_pairs(data).dropna(subset="ipc_alone")
    agrees = (pairs.factor > 1) & (pairs.ipc_paired < pairs.ipc_alone)
    return Finding(verdicts.ordering(agrees), f"in {agrees.sum()} of {len(agrees)} pairs")


def low_ipc_gains_more(data: Dataset) -> Finding:
    groups = capacity.smt_pairs(data).dropna(subset="ipc_alone").groupby("workload")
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
        f"{_span(primes)} on primes, but {_span(mysql)} on MySQL",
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
    pairs = capacity.smt_pairs(data)
    return pairs.factor[(pairs.machine == machine) & pairs.workload.isin(workloads)].tolist()


def _span(factors: list[float]) -> str:
    return f"{min(factors):.2f}× to {max(factors):.2f}×"
