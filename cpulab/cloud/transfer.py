"""From your workload on the machines that you measured to its throughput on one that you did not.

Each public program gives a ratio between two machines, and the programs disagree. Your workload is
taken as one more program: the estimate is their geometric mean, and the interval is as wide as
their disagreement makes it.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from cpulab.cloud import inputs, public
from cpulab.cloud.prediction import predict_prepared
from cpulab.cloud.regression import COVERAGE
from cpulab.cloud.weighting import typical
from cpulab.text import join, numbers, tr

PROGRAMS = ("redis_rps", "web_rps", "pgbench_tpm")

_UPPER = (1 + COVERAGE) / 2
# Three programs can agree by chance, so the usual disagreement counts as three more of them.
_USUAL_WEIGHT = 3


class Profiles(NamedTuple):
    """What the public programs do, or are predicted to do, on each of some machines."""

    logs: pd.DataFrame  # the logarithm of throughput, a column for each program
    errors: pd.DataFrame  # its standard error; 0 where it was measured
    # The columns of `inputs.prepare`; `basis`, `extrapolated`; and `model`, a data sheet's hash.
    about: pd.DataFrame

    def ratios(self) -> dict[str, dict[str, Any]]:
        """Each machine's results over the first one's, and which of them are `guessed`."""
        ratios = np.exp(self.logs - self.logs.iloc[0]).to_dict("index")
        for machine, errors in self.errors.rename(columns=public.MAIN_WORKLOADS).iterrows():
            ratios[machine]["guessed"] = join(", ", map(tr, errors.index[errors > 0]))
        return ratios


def described(machines: pd.DataFrame) -> pd.DataFrame:
    """The prepared inputs. A public type, in `like` or the index, decides all but the size."""
    ids = machines.index.to_series().astype("str")
    types = machines.reindex(columns=["like"])["like"].astype("str")
    types = types.fillna(ids.where(ids.map(public.is_type).astype(bool)))
    given = machines.astype(object)
    given.loc[types.notna(), ~given.columns.isin(inputs.GROUPS["size"])] = None
    return inputs.prepare(given.assign(like=types))


def profiles(machines: pd.DataFrame, programs: Sequence[str] = PROGRAMS) -> Profiles:
    """The profiles of those machines that can be predicted, or that are a public type."""
    about = described(machines)
    if (is_named := about["type"].isna() & about["cpu"].notna()).any():
        about.update(_filled_by_cpu(about)[is_named])
    types = about.loc[about["problem"] == "", "type"].dropna()
    servers = public.servers(types).set_index(types.index)
    same_size = servers.loc[servers["vcpus"] == about.loc[types.index, "vcpus"], "server"]
    results = _sound_results().reindex(same_size, columns=programs).set_axis(same_size.index)
    logs = np.log(results).reindex(about.index)
    errors = logs * 0
    basis = [tr("public results of {type}", type=name) for name in same_size]
    about = about.assign(basis=pd.Series(basis, same_size.index, object), extrapolated=False)
    for program in programs:
        guess = predict_prepared(about[logs[program].isna()], program)
        logs.loc[guess.index, program] = np.log(guess["value"])
        errors.loc[guess.index, program] = np.log(guess["high"] / guess["value"]) / ndtri(_UPPER)
        if program == programs[0]:  # the best-covered program speaks for the machine
            about.update(guess[["basis", "extrapolated"]])
    sheets = about[[*inputs.SHEET, "cpu", "cpu_maker", "microarchitecture"]]
    about["model"] = pd.util.hash_pandas_object(sheets, index=False)
    about["vcpus"] = about["vcpus"].fillna(about["cores"])
    return Profiles(logs.dropna(), errors.dropna(), about)


@cache
def _sound_results() -> pd.DataFrame:
    """The programs' results by type, less those under half of what is usual for a vCPU of its CPU.

    On many large types the web test collapses, to less than a far smaller type serves.
    """
    rows = public.dedicated().set_index("server")
    per_vcpu = rows[list(PROGRAMS)].div(rows["vcpus"], axis=0)
    usual = per_vcpu.groupby([rows["cpu_name"], rows["threads_per_core"]]).transform("median")
    return rows[list(PROGRAMS)].where(per_vcpu >= usual / 2)


def _filled_by_cpu(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, with their gaps filled from those that have the same CPU, unless the clocks differ.

    Otherwise two machines of one model would be predicted from different inputs, and seem unequal.
    """
    scores = rows[list(inputs.WHOLE_MACHINE)].div(rows["cores"], axis=0)
    same_cpu = rows.assign(**scores, cores=1).groupby(["cpu", "threads_per_core"], dropna=False)
    agree = same_cpu[["clock_ghz", "nominal_ghz"]].transform("nunique").le(1).all(axis=1)
    one_core = same_cpu[list(inputs.NUMBERS)].transform("first")
    return inputs.filled_from(rows, one_core.where(agree & rows["cores"].notna()))


def expect(measured: pd.Series, known: Profiles, machine: str) -> pd.Series:
    """Your workload's `value` on a machine, with `low` and `high` (80%), from `measured` ones.

    The other entries give the value if your workload were to behave as that program does.
    """
    machines = [*measured.index, machine]
    logs = known.logs.loc[machines].to_numpy()
    guesses = np.log(measured.to_numpy(float))[:, None] + logs[-1] - logs[:-1]
    variances, freedom = _pair_variances(known, machines)

    # Ordinary kriging: a measured machine counts for more the more it is like the candidate.
    to_candidate = variances[:-1, -1]
    precision = np.linalg.inv((to_candidate[:, None] + to_candidate - variances[:-1, :-1]) / 2)
    weights = precision.sum(axis=0) / precision.sum()
    by_program = pd.Series(weights @ guesses, known.logs.columns)
    centre = by_program.mean()
    # If the measured machines contradict each other more than is usual, the interval widens.
    misfit, checks = guesses.mean(axis=1) - centre, len(measured) - 1
    scale = max((freedom + misfit @ precision @ misfit) / (freedom + checks), 1)
    margin = stdtrit(freedom + checks, _UPPER) * np.sqrt(scale / precision.sum())
    ends = {
        "value": centre,
        "low": min(centre - margin, by_program.min()),
        "high": max(centre + margin, by_program.max()),
    }
    return np.exp(pd.concat([pd.Series(ends), by_program]))


def from_the_others(measured: pd.Series, known: Profiles) -> pd.DataFrame:
    """`expect` for each measured machine, as if it alone had not been measured."""
    rows = {machine: expect(measured.drop(machine), known, machine) for machine in measured.index}
    table = pd.DataFrame(rows).T[["value", "low", "high"]].map(numbers.rounded, count=3)
    table["error_pct"] = 100 * (table["value"] / measured - 1)
    table["is_inside"] = measured.between(table["low"], table["high"])
    return table.rename(columns={"value": "predicted"})


@cache
def usual_disagreement() -> np.ndarray:
    """The standard deviation, between programs, of the log ratio of two public servers of a size.

    It has two values: for servers with different CPUs, and for twins, which have the same.
    """
    variances = []
    for first, second in combinations(PROGRAMS, 2):
        rows = public.dedicated().dropna(subset=[first, second])
        rows = rows.groupby(["cpu_name", "vcpus"]).head(2)  # more would only add waiting
        rows = rows[["server", "vcpus", "cpu_name"]].assign(gap=np.log(rows[first] / rows[second]))
        pairs = rows.merge(rows, on="vcpus").query("server_x < server_y")
        pairs["cpu_name"] = pairs["cpu_name_x"] + pairs["cpu_name_y"]  # each such pair counts once
        gaps = (pairs["gap_x"] - pairs["gap_y"]).abs()
        are_twins = pairs["cpu_name_x"] == pairs["cpu_name_y"]
        # A quantile, so that a few broken runs do not widen every interval.
        margins = gaps.groupby(are_twins).agg(typical, pairs, COVERAGE)
        variances.append((margins / ndtri(_UPPER)) ** 2 / 2)
    return np.sqrt(np.mean(variances, axis=0))


def _pair_variances(known: Profiles, machines: list[str]) -> tuple[np.ndarray, int]:
    """How far a new program's log ratio of each two machines may be from the known programs' mean.

    Returns the variances, and their degrees of freedom.
    """
    logs, about = known.logs.loc[machines].to_numpy(), known.about.loc[machines]
    cpus, vcpus = pd.factorize(about["cpu"])[0], about["vcpus"].to_numpy()
    are_twins = (cpus[:, None] == cpus) & (cpus >= 0) & (vcpus[:, None] == vcpus)
    of_any, of_twins = usual_disagreement()
    usual = np.where(are_twins, float(of_twins), float(of_any))
    count = logs.shape[1]
    freedom = _USUAL_WEIGHT + count - 1
    squares = (logs[:, None] - logs).var(axis=2) * count
    variances = (squares + _USUAL_WEIGHT * usual**2) / freedom * (1 + 1 / count)
    # A prediction's error includes that program's own quirks, which are counted above.
    # Twins that are predicted in the same way have the same error, which cancels.
    errors = known.errors.loc[machines].to_numpy().mean(axis=1)
    unsure = np.maximum(errors**2 - of_any**2 / 2, 0)
    variances += np.where(are_twins & (errors[:, None] == errors), 0, unsure[:, None] + unsure)
    np.fill_diagonal(variances, 0)
    return variances, freedom
