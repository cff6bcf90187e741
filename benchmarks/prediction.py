"""How well `cpulab.cloud.predict` does on CPUs that it has never seen: the table in docs/cloud.md.

    python benchmarks/prediction.py

Each trial hides three whole microarchitectures and a seventh of the CPU names, about a quarter
of the CPUs in all. Inputs, fits and intervals then come from the remaining servers alone.
"""

import numpy as np
import pandas as pd

from cpulab.cloud import inputs, public
from cpulab.cloud.prediction import predict_prepared
from cpulab.cloud.weighting import cpu_weights, typical

SHUFFLES = 2  # in each, every microarchitecture is hidden once
NAMES = ["cpu_maker", "microarchitecture"]
GIVEN = {
    "data sheet": [*inputs.SHEET, *NAMES],
    "data sheet, no microarchitecture": [*inputs.SHEET, "cpu_maker"],
    "data sheet, labelled clock": [*(c for c in inputs.SHEET if c != "clock_ghz"), *NAMES],
    "with micro-benchmarks": [*inputs.NUMBERS, *NAMES],
}


def trials(servers: pd.DataFrame) -> list[pd.Series]:
    """Which servers each trial hides."""
    random, hidden = np.random.default_rng(0), []
    for _ in range(SHUFFLES):
        designs = np.array_split(random.permutation(servers["microarchitecture"].unique()), 7)
        cpus = np.array_split(random.permutation(servers["cpu_name"].unique()), 7)
        hidden += [
            servers["microarchitecture"].isin(some) | servers["cpu_name"].isin(others)
            for some, others in zip(designs, cpus, strict=True)
        ]
    return hidden


def trial(servers: pd.DataFrame, hidden: pd.Series, workload: str, given: str) -> pd.DataFrame:
    seen = servers[~hidden]
    unseen = servers[hidden].dropna(subset=[workload, *GIVEN[given]])
    cpus = tuple(servers.loc[hidden, "cpu_name"].unique())
    predicted = predict_prepared(inputs.prepare(unseen[GIVEN[given]]), workload, cpus)
    known = seen.dropna(subset=[workload, *GIVEN[given]])["microarchitecture"]
    return pd.DataFrame(
        {
            "cpu_name": unseen["cpu_name"],
            "new": np.where(unseen["microarchitecture"].isin(known), "CPU", "microarchitecture"),
            "error": (predicted["value"] / unseen[workload] - 1).abs(),
            "covered": unseen[workload].between(predicted["low"], predicted["high"]),
            "width": predicted["high"] / predicted["value"],
        }
    )


def summary(rows: pd.DataFrame) -> pd.Series:
    covered = np.average(rows["covered"], weights=cpu_weights(rows["cpu_name"]))
    error, width = typical(rows["error"], rows), typical(rows["width"], rows)
    return pd.Series({"error": f"{error:.1%}", "covered": f"{covered:.0%}", "×/÷": f"{width:.2f}"})


def main() -> None:
    servers, table = public.dedicated(), {}
    hidden = trials(servers)
    for workload in public.MAIN_WORKLOADS:
        for given in GIVEN:
            rows = pd.concat([trial(servers, mask, workload, given) for mask in hidden])
            by_novelty = rows.reset_index(drop=True).groupby("new").apply(summary)
            table[workload, given] = by_novelty.stack()
    print(pd.DataFrame(table).T.to_string())


if __name__ == "__main__":
    main()
