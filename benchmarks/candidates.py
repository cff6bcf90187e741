"""How often a candidate's interval holds the truth: the table in docs/cloud.md.

    python benchmarks/candidates.py

Each public program in turn stands in for a user's workload, and only the other two are consulted.
A trial draws CPUs at random, and a server of each with 8 to 32 vCPUs; the last is the candidate.
"""

import numpy as np
import pandas as pd

from cpulab.cloud import inputs, public, transfer

TRIALS = 200


def trials(servers: pd.DataFrame, workload: str, known: transfer.Profiles, count: int) -> dict:
    random, rows = np.random.default_rng(0), []
    by_cpu = list(servers.groupby("cpu_name").groups.values())
    for _ in range(TRIALS):
        cpus = random.choice(len(by_cpu), count + 1, replace=False)
        *anchors, candidate = (random.choice(by_cpu[cpu]) for cpu in cpus)
        expected = transfer.expect(servers.loc[anchors, workload], known, candidate)
        rows.append(expected / servers.at[candidate, workload])
    ratios = pd.DataFrame(rows)
    return {
        "error": f"{(ratios['value'] - 1).abs().median():.0%}",
        "covered": f"{((ratios['low'] <= 1) & (ratios['high'] >= 1)).mean():.0%}",
        "×/÷": f"{np.sqrt(ratios['high'] / ratios['low']).median():.2f}",
    }


def main() -> None:
    sized = public.dedicated().query("8 <= vcpus <= 32").set_index("server")
    sheet = [*inputs.SHEET, "cpu_maker"]
    table = {}
    for workload in transfer.PROGRAMS:
        servers = sized.dropna(subset=[workload, *sheet])
        others = [program for program in transfer.PROGRAMS if program != workload]
        unnamed = servers.rename(index="my {}".format)
        for given, rows, columns in (
            ("public types", servers, []),
            ("data sheets", unnamed, sheet),
        ):
            known = transfer.profiles(rows[columns], others)
            results = {count: trials(rows, workload, known, count) for count in (1, 3)}
            table[workload, given] = pd.DataFrame(results).unstack()
    print(pd.DataFrame(table).T.rename_axis(columns=["machines measured", None]).to_string())


if __name__ == "__main__":
    main()
