"""Claims about primes, bc, openssl and UnixBench."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import counters
from cpulab.study.claims.verdicts import Outcome, number, ordering, unchecked
from cpulab.text.numbers import span

_NO_GAIN = 1.05  # an SMT factor within the 5% that counts as equal to 1


def hygon_beats_8163_prime(data: Dataset) -> Outcome:
    times = data.published["prime-time"].query("threads == 1").set_index("machine")["time_s"]
    events = data.published["prime-events"].set_index("machine")["events"]
    leads = [
        *times["intel-8163"] / times["hygon-7280"],
        events["hygon-7280"] / events["intel-8163"],
    ]
    return Outcome(
        ordering(lead > 1 for lead in leads), f"{span(leads)}× as fast, in {len(leads)} comparisons"
    )


def arm_prime(data: Dataset) -> Outcome:
    events = data.published["prime-events"].set_index("machine")["events"]
    arm, x86 = events[["kunpeng-920", "phytium-ft2500"]], events[["intel-8163", "hygon-7280"]]
    leads = [ahead / behind for ahead in arm for behind in x86]
    return Outcome(
        ordering(lead > 1 for lead in leads),
        f"{span(leads, '.1f')}× the events of the Xeon 8163 and the Hygon 7280, "
        "on a test that is mostly integer division",
    )


def amd_best_single_core(data: Dataset) -> Outcome:
    times = data.published["prime-time"].query("threads == 1").set_index("machine")["time_s"]
    epyc, others = times["amd-7h12"], times.drop("amd-7h12")
    return Outcome(
        ordering([epyc < others.min()]),
        f"{epyc:g} s on primes against {span(others, 'g')} s for the other x86 CPUs; "
        "no ARM CPU ran this test",
    )


def hygon_beats_e5(data: Dataset) -> Outcome:
    primes = data.published["prime-time"].sort_values("threads")
    hygon, hygon_pair = primes.query("machine == 'hygon-7280' and os == 'Kylin'")["time_s"]
    intel, intel_pair = primes.query("machine == 'intel-e5-2682v4'")["time_s"]
    lead, hygon_gain, intel_gain = intel / hygon, hygon / hygon_pair, intel / intel_pair
    return Outcome(
        ordering([lead > 1, intel_gain > _NO_GAIN, hygon_gain <= _NO_GAIN]),
        f"Hygon is {lead:.2f}× as fast on one thread; a second thread gives it "
        f"{hygon_gain:.2f}× and the Xeon {intel_gain:.2f}×",
    )


def bc_table(data: Dataset) -> Outcome:
    logged = counters.runs(data).query("case == 'bc-power'").set_index("machine")
    published = data.published["bc-power"].set_index("machine")
    timed = (logged["elapsed_s"] / published["time_s"]).dropna()
    own = (logged.query("scope == 'command'")["ipc"] / published["ipc"]).dropna()
    ratios = pd.concat([timed, own])
    return Outcome(
        number(1, *ratios),
        f"The {len(timed)} times and {len(own)} per-process IPCs in the logs are within "
        f"{(ratios - 1).abs().max():.1%} of the table; the Yitian log ends before its time",
    )


def openssl_process_counts(data: Dataset) -> Outcome:
    rows = data.published["openssl-aes-256-ige"].query("machine == 'kunpeng-920'")
    rates = rows.pivot(index="block_bytes", columns="config", values="kb_per_s")
    kunpeng = rates.div(rates["1-process"], axis=0).median()
    return unchecked(
        "The second and third logs have no command. Kunpeng's rates there are "
        f"{kunpeng['32-processes']:.1f}× and {kunpeng['all-cpus']:.1f}× that of one process, "
        "which points to 32 processes and to one for each logical CPU"
    )


def unixbench_ratios(data: Dataset) -> Outcome:
    rows = _others(data).dropna(subset="copies")
    single, four = (_percentages(rows[rows["copies"] == copies]) for copies in (1, 4))
    return Outcome(_as_published(rows), f"1 copy {single}; 4 copies {four}; second-hand scores")


def unixbench_whole_machine(data: Dataset) -> Outcome:
    rows = _others(data).query("scope == 'whole-machine'")
    return Outcome(
        _as_published(rows),
        f"{_percentages(rows)}, as the 4-copy score × logical CPUs: arithmetic, not a measurement",
    )


def _others(data: Dataset) -> pd.DataFrame:
    """The UnixBench rows with `recomputed_pct`. A whole machine scores 4 copies × logical CPUs."""
    rows = data.published["unixbench"]
    four_copies = rows[rows["copies"] == 4].set_index("machine")["index"]
    score = rows["index"].fillna(rows["machine"].map(four_copies) * rows["logical_cpus"])
    is_xeon = rows["machine"] == "intel-4114"
    baseline = score.where(is_xeon).groupby(rows["scope"]).transform("max")
    return rows.assign(recomputed_pct=100 * score / baseline)[~is_xeon]


def _as_published(rows: pd.DataFrame) -> str:
    return number(1, *rows["recomputed_pct"] / rows["relative_to_intel_pct"])


def _percentages(rows: pd.DataFrame) -> str:
    return ", ".join(f"{percent:.1f}" for percent in rows["recomputed_pct"]) + "%"
