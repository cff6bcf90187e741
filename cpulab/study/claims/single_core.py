"""Claims about primes, bc, openssl and UnixBench."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import counters, single_core
from cpulab.study.claims.verdicts import UNCHECKED, Claim, Claims, number, ordering
from cpulab.text.numbers import span

_NO_GAIN = 1.05  # an SMT factor within the 5% that counts as equal to 1


def primes(data: Dataset) -> Claims:
    runs = single_core.runs(data).loc["primes"]
    times = runs["time_s"]
    events = data.published["prime-events"].set_index("machine")["events"]
    leads = [*times["intel-8163"] / times["hygon-7280"]]
    leads.append(events["hygon-7280"] / events["intel-8163"])
    yield Claim("hygon-beats-8163-prime", ordering(lead > 1 for lead in leads)).because(
        f"{span(leads)}× as fast, in {len(leads)} comparisons"
    )

    arm, x86 = events[["kunpeng-920", "phytium-ft2500"]], events[["intel-8163", "hygon-7280"]]
    leads = [ahead / behind for ahead in arm for behind in x86]
    yield Claim("arm-prime", ordering(lead > 1 for lead in leads)).because(
        f"{span(leads, '.1f')}× the events of the Xeon 8163 and the Hygon 7280, "
        "on a test that is mostly integer division"
    )

    epyc, others = times["amd-7h12"], times.drop("amd-7h12")
    yield Claim("amd-best-single-core", ordering([epyc < others.min()])).because(
        f"{epyc:g} s on primes against {span(others, 'g')} s for the other x86 CPUs; "
        "no ARM CPU ran this test"
    )

    hygon, intel = runs.query("os == 'Kylin'").loc["hygon-7280"], runs.loc["intel-e5-2682v4"]
    lead = intel.time_s / hygon.time_s
    agrees = ordering([lead > 1, intel.factor > _NO_GAIN, hygon.factor <= _NO_GAIN])
    yield Claim("hygon-beats-e5", agrees).because(
        f"Hygon is {lead:.2f}× as fast on one thread; a second thread gives it "
        f"{hygon.factor:.2f}× and the Xeon {intel.factor:.2f}×"
    )


def bc(data: Dataset) -> Claims:
    logged = counters.runs(data).query("case == 'bc-power'").set_index("machine")
    published = data.published["bc-power"].set_index("machine")
    times = (logged["elapsed_s"] / published["time_s"]).dropna()
    ipcs = (logged.query("scope == 'command'")["ipc"] / published["ipc"]).dropna()
    ratios = pd.concat([times, ipcs])
    yield Claim("bc-table", number(1, *ratios)).because(
        f"The {len(times)} times and {len(ipcs)} per-process IPCs in the logs are within "
        f"{(ratios - 1).abs().max():.1%} of the table; the Yitian log ends before its time"
    )


def openssl(data: Dataset) -> Claims:
    rows = data.published["openssl-aes-256-ige"].query("machine == 'kunpeng-920'")
    rates = rows.pivot(index="block_bytes", columns="config", values="kb_per_s")
    kunpeng = rates.div(rates["1-process"], axis=0).median()
    yield Claim("openssl-process-counts", written=UNCHECKED).because(
        "The second and third logs have no command. Kunpeng's rates there are "
        f"{kunpeng['32-processes']:.1f}× and {kunpeng['all-cpus']:.1f}× that of one process, "
        "which points to 32 processes and to one for each logical CPU"
    )


def unixbench(data: Dataset) -> Claims:
    rows = data.published["unixbench"].set_index(["machine", "scope"])
    scores = rows["index"].unstack(sort=False)
    scores["whole-machine"] = scores["4-copies"] * rows["logical_cpus"].groupby("machine").first()
    shares = 100 * scores.drop("intel-4114") / scores.loc["intel-4114"]
    ratios = shares / rows["relative_to_intel_pct"].unstack().loc[shares.index]
    listed = shares.map("{:.1f}".format).agg(", ".join)
    yield Claim("unixbench-ratios", number(1, *ratios["1-copy"], *ratios["4-copies"])).because(
        f"1 copy {listed['1-copy']}%; 4 copies {listed['4-copies']}%; second-hand scores"
    )
    yield Claim("unixbench-whole-machine", number(1, *ratios["whole-machine"])).because(
        f"{listed['whole-machine']}%, as the 4-copy score × logical CPUs: "
        "arithmetic, not a measurement"
    )
