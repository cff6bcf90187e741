"""Rules of thumb, tested on the public servers. Every CPU name counts once in each result."""

import numpy as np
import pandas as pd

from cpulab.cloud import inputs, public
from cpulab.cloud.prediction import predict_prepared
from cpulab.cloud.public import sound_servers
from cpulab.cloud.weighting import cpu_weights, typical
from cpulab.files.bundled import bundled

WORKLOADS = public.MAIN_WORKLOADS
CLOCKS = {"estimated": "clock_ghz", "labelled": "nominal_ghz"}
SOURCE_WITHOUT_CLOCK = "Data: Spare Cores (sparecores.com), CC BY-SA 4.0."
SOURCE = (
    f"{SOURCE_WITHOUT_CLOCK} "
    "On x86 the clock is an estimate from AES speed, with constants chosen by a model."
)
SMT_SOURCE = (
    "Data: Bang, May, Petrov and Binnig (CC BY 4.0); Langmead and Wilks; "
    "and the others in data/raw/smt/sources.csv."
)
# For `plots.use_machines`: the notebooks colour a server by its CPU's maker.
MAKERS = pd.DataFrame({"display_name": inputs.MAKERS}, inputs.MAKERS)
# Each maker's line of server designs, oldest first.
GENERATIONS = {
    "Intel": [
        *("Haswell", "Broadwell", "Skylake", "Cascade Lake", "Ice Lake"),
        *("Sapphire Rapids", "Emerald Rapids", "Granite Rapids"),
    ],
    "AMD": ["Zen", "Zen 2", "Zen 3", "Zen 4", "Zen 5"],
    "Arm": ["Neoverse N1", "Neoverse V1", "Neoverse V2", "Neoverse V3"],
}

# What each of the two held-out errors leaves out of the fit.
LEFT_OUT = {"cpu_error": "cpu_name", "design_error": "microarchitecture"}
# Each test's result on all threads, over its result on one thread of each core.
_SMT_GAINS = {
    "Division": "div16_all / (div16_1 * cores)",
    "PostgreSQL": "pgbench_vcpus_tpm / pgbench_half_tpm",
    "Mixed compute": "sng_cpu_all / (sng_cpu_1 * cores)",
}


def rule_errors(
    rows: pd.DataFrame, workload: str, rule: pd.Series, left_out: str = "cpu_name"
) -> pd.Series:
    """predicted / measured - 1 for "workload = k × rule", where k never saw the server's group.

    k is the geometric mean of workload / rule over the other groups of the column `left_out`.
    """
    log_k = np.log(rows[workload] / rule).dropna()
    weights = cpu_weights(rows["cpu_name"].loc[log_k.index])
    groups, _ = rows[left_out].loc[log_k.index].factorize()

    def of_others(values: pd.Series) -> np.ndarray:
        return values.sum() - np.bincount(groups, values)[groups]

    return np.expm1(of_others(weights * log_k) / of_others(weights) - log_k)


def score_rules(
    rows: pd.DataFrame, rules: pd.DataFrame, workloads: list[str] | None = None
) -> pd.DataFrame:
    """The median held-out error of each column of `rules`, on the servers where all have a value.

    `cpu_error` leaves out one CPU name at a time, and `design_error` one microarchitecture. Both
    are fractions: 0.24 is 24%.
    """
    scores = []
    for workload in workloads or WORKLOADS:
        tested = rows[rows[workload].notna() & rules.notna().all(axis=1)]
        size = {"servers": len(tested), "cpus": tested["cpu_name"].nunique()}
        for name, rule in rules.items():
            errors = {
                error: typical(rule_errors(tested, workload, rule, group).abs(), tested)
                for error, group in LEFT_OUT.items()
            }
            scores.append({"workload": WORKLOADS[workload], "rule": name} | errors | size)
    return pd.DataFrame(scores)


def spread(values: pd.Series, rows: pd.DataFrame) -> pd.Series:
    """The `median` of a value of these servers, `low` and `high` around 80% of it, and counts."""
    cpus = rows.loc[values.dropna().index, "cpu_name"]
    shares = {"median": 0.5, "low": 0.1, "high": 0.9}
    ends = {name: typical(values, rows, share) for name, share in shares.items()}
    return pd.Series(ends | {"servers": len(cpus), "cpus": cpus.nunique()})


def predict_hidden(hidden: pd.DataFrame, workload: str) -> pd.DataFrame:
    """`predict` for some rows of `servers()`, after removing their CPUs from the public data."""
    cpus = public.servers().loc[hidden.index, "cpu_name"].unique()
    return predict_prepared(inputs.prepare(hidden), workload, tuple(cpus))


def rules(clock: str = "estimated", smt: float = 1.3) -> pd.DataFrame:
    """`score_rules` for four rules of capacity, by the "estimated" or the "labelled" clock."""
    rows = sound_servers()
    capacity = _capacity(rows, clock, smt)
    formulas = {
        "vCPUs": rows["vcpus"],
        "cores": rows["cores"],
        "cores × clock × SMT": capacity,
        "cores × clock × SMT / RT": capacity / rows["mem_latency_ns"],
    }
    return score_rules(rows, pd.DataFrame(formulas))


def smt_gains() -> pd.DataFrame:
    """The `spread` of what a core's second thread adds, as a ratio, by test."""
    rows = sound_servers().query("threads_per_core == 2")
    gains = {test: spread(rows.eval(formula), rows) for test, formula in _SMT_GAINS.items()}
    return pd.DataFrame(gains).T.astype({"servers": int, "cpus": int}).rename_axis("test")


def published_smt_gains() -> pd.DataFrame:
    """The `gain` over one thread a core, with a row for each published series and its threads.

    A series is a `source_id`, `cpu` and `workload`. It is `independent` if no vendor published it.
    `data/raw/smt/README.md` has the other columns, and the reasons not to pool them blindly.
    """
    rows = pd.read_csv(bundled("data/raw") / "smt" / "smt-levels.csv")
    series = rows.sort_values("threads_per_core").groupby(["source_id", "cpu", "workload"])
    ratio = rows["value"] / series["value"].transform("first")
    rows["gain"] = ratio.where(rows["better"] == "higher", 1 / ratio)
    rows["independent"] = ~rows["by_vendor"]
    return rows[rows["threads_per_core"] > 1]


def work_per_clock(clock: str = "estimated") -> pd.DataFrame:
    """The `spread` of pipelined Redis / (cores × clock × 1.3) by design, with Skylake at 1."""
    rows = sound_servers().dropna(subset="redis_pipelined_rps")
    work = rows["redis_pipelined_rps"] / _capacity(rows, clock, 1.3)
    work /= typical(work[rows["microarchitecture"] == "Skylake"], rows)
    table = work.groupby(rows["microarchitecture"]).apply(spread, rows).unstack()
    return table.astype({"servers": int, "cpus": int}).sort_values("median")


def _capacity(rows: pd.DataFrame, clock: str, smt: float) -> pd.Series:
    return rows["cores"] * rows[CLOCKS[clock]] * np.where(rows["threads_per_core"] > 1, smt, 1)
