"""Claims about the three models and about SMT."""

import numpy as np

from cpulab import models
from cpulab.cloud import findings
from cpulab.data.dataset import Dataset
from cpulab.models import solve_time
from cpulab.models.estimates import rms
from cpulab.study import counters, single_core, specifications
from cpulab.study.claims.verdicts import Claim, Claims, Errors, formula, number, ordering, percent
from cpulab.text.numbers import span


def time(data: Dataset) -> Claims:
    published = data.published["bc-power"].set_index("machine")
    runs = counters.runs(data).query("case in ('bc-power', 'nop-loop')").set_index("machine")
    runs = runs.assign(label_ghz=data.machines.nominal_ghz)
    runs["elapsed_s"] = runs.elapsed_s.fillna(published.time_s)  # one log ends before its time
    alone = runs.query("scope == 'command'")
    needed_ghz = solve_time(time_s=alone.elapsed_s, instructions=alone.instructions, ipc=alone.ipc)
    error = rms(np.log(needed_ghz / alone.ghz).dropna())
    yield Claim("time-formula", formula(error)).because(
        f"log error {error:.3f} with perf's own clock, where the formula is always true; "
        f"up to {(needed_ghz / alone.label_ghz).max() - 1:+.0%} with the labelled clock"
    )

    primes = single_core.runs(data).loc["primes"]
    ratios = primes.eval("2 * ipc_paired / ipc / factor")
    yield Claim("instructions-conserved", formula(rms(np.log(ratios)))).because(
        f"ratio {span(ratios, '.3f')} in {len(ratios)} pairs of runs"
    )

    xeons = primes.filter(like="intel", axis=0).assign(ghz=specifications.clocks(data).lscpu)
    needed_ghz = models.fit_time(xeons, time="time_s").k.value / (primes.time_s * primes.ipc)
    ratios = needed_ghz / primes.nominal_ghz
    yield Claim("clock-labels", number(1, *ratios)).because(
        f"the prime times need {span(ratios)}× the labelled clock, "
        f"{needed_ghz['intel-8269cy']:.2f} GHz on the 8269CY: its lead is probably turbo"
    )

    bc = runs.query("case == 'bc-power'")
    ghz = (bc.cycles / bc.elapsed_s / 1e9)["intel-8269cy"]
    yield Claim("bc-intel-clock", number(bc.label_ghz["intel-8269cy"], ghz)).because(
        f"{ghz:.2f} GHz, from cycles over elapsed time"
    )

    # `like` has the same instruction set, and a count of bc alone.
    for claim, machine, like in (
        ("bc-ipc-hygon", "hygon-5280", "intel-8269cy"),
        ("bc-ipc-ft2500", "phytium-ft2500", "kunpeng-920"),
    ):
        run = bc.loc[machine]
        ipc = solve_time(
            time_s=run.elapsed_s, instructions=bc.instructions[like], ghz=run.label_ghz
        )
        yield Claim(claim, number(published.ipc[machine], ipc)).because(
            f"about {ipc:.1f}, given bc's instruction count on a like CPU; "
            f"perf's scope was {run.scope}, with {run.busy_cpus:.1f} CPUs busy"
        )


def latency(data: Dataset) -> Claims:
    cores = single_core.runs(data).loc["point select"].query("variant.isna()")
    cores = cores.assign(ghz=data.machines.nominal_ghz)
    stream = data.published["stream-summary"].groupby("machine").copy_ns_per_iteration
    loads = data.published["lat-mem-rd-64m"].query("config.isna()").groupby("machine").latency_ns
    fit = models.fit_latency(cores.assign(rt_ns=stream.max()), performance="qps")
    true_latency = models.fit_latency(cores.assign(rt_ns=loads.min()), performance="qps")
    yield Claim("freq-over-rt", formula(fit.loo)).because(
        f"leave-one-out error {fit.loo:.3f} on {fit.n} CPUs with stream's worst RT "
        f"({fit.baselines['1/RT only']:.3f} without the clock); "
        f"{true_latency.loo:.3f} with true latency"
    )


def capacity(data: Dataset) -> Claims:
    cores = data.published["ideal-single-core"].set_index("machine")
    hygon, intel = (cores.nominal_ghz * cores.peak_ipc)[["hygon-7280", "intel-8163"]]
    yield Claim("ideal-core-parity", number(1, hygon / intel)).because(
        f"{hygon:g} against {intel:g}, on paper only"
    )

    servers = data.published["arm-vs-x86-formula"].set_index("machine").fillna({"smt_factor": 1})
    on_paper = servers.eval("nominal_ghz * cores * instructions_per_cycle * smt_factor")
    ratio = on_paper["taishan-64-core"] / on_paper["intel-8163"]
    widths = specifications.issue_widths(data)
    wide, narrow = data.machines.issue_width["intel-8163"], widths["intel-8163"]
    yield Claim("geabase-theory", number(servers.stated_theoretical_ratio.max(), ratio)).because(
        f"{ratio:.2f}×; {ratio * wide / narrow:.2f}× with the other article's "
        f"width of {narrow:g} for the Xeon"
    )

    aes = data.published["openssl-aes-256-ige"].query("config == 'all-cpus' & block_bytes == 1024")
    whole = aes.set_index("machine").assign(ghz=data.machines.nominal_ghz, issue_width=widths)
    whole["threads_per_core"] = whole.processes / whole.machine_cores
    fit = models.fit_capacity(whole, throughput="kb_per_s", cores="machine_cores")
    yield Claim("capacity-formula", formula(fit.loo)).because(
        f"leave-one-out error {fit.loo:.2f} at best on openssl, where only {fit.n} whole machines "
        f"ran; cores alone give {fit.baselines['cores only']:.2f}"
    )


def smt(data: Dataset) -> Claims:
    pairs = single_core.runs(data).dropna(subset="factor")
    of_study = formula(rms(np.log(pairs.factor / models.ASSUMED_SMT[2])))
    of_others, their_factors = _published_factors(threads=2)
    yield Claim("smt2-factor", of_study, of_others).because(
        f"{span(pairs.factor)} in {len(pairs)} pairs; "
        f"geometric mean {models.geometric_mean(pairs.factor).value:.2f}. {their_factors}"
    )

    of_others, their_factors = _published_factors(threads=4)
    yield Claim("smt4-factor", of_others).because(their_factors)

    counted = pairs.dropna(subset="ipc").reset_index()
    agrees = (counted.factor > 1) & (counted.ipc_paired < counted.ipc)
    yield Claim("smt-lowers-ipc", ordering(agrees)).because(
        f"in {agrees.sum()} of {len(agrees)} pairs"
    )

    rho = counted.groupby("workload").ipc.corr(counted.factor, method="spearman")
    listed = ", ".join(f"{value:.2f} on {workload}" for workload, value in rho.items())
    yield Claim("low-ipc-gains-more", ordering(rho < 0)).because(
        f"rank correlation {listed}; IPC and vendor vary together"
    )

    hygon, xeon = (pairs.factor[:, machine] for machine in ("hygon-7280", "intel-8269cy"))
    yield Claim("hygon-smt-prime", number(1, *hygon["primes"])).because(
        f"{span(hygon['primes'])}× on CentOS and Kylin"
    )
    yield Claim("hygon-smt-negligible", number((1, 1.2), *hygon)).because(
        f"{span(hygon['primes'])}× on primes, but {span(hygon.drop('primes'))}× on MySQL; the "
        "highest gains are from runs on Kylin that left the CPU partly idle"
    )

    steps = data.published["thread-scaling"].query("workload == 'openssl-aes-256-ige'")
    speedup = steps.query("machine == 'intel-8269cy' and from_threads == machine_cores").speedup
    yield Claim("smt-half-core", percent(50, 100 * (speedup.max() - 1))).because(
        f"{speedup.max() - 1:+.0%} on openssl by the article's own figure; "
        f"{span(xeon.drop('primes'))}× on the other MySQL tests"
    )


def _published_factors(threads: int) -> tuple[Errors, str]:
    """The formula's factor against the series that others measured, less those of vendors."""
    series = findings.published_smt_gains().query("independent and threads_per_core == @threads")
    gains, assumed = series.gain, models.ASSUMED_SMT[threads]
    return formula(rms(np.log(gains / assumed))), (
        f"{len(gains)} series that others published, mostly on POWER and Xeon Phi, give "
        f"{span(gains)}; their median is {gains.median():.2f}, "
        f"but only {(gains / assumed).between(0.9, 1.1).sum()} are within 10% of {assumed}"
    )
