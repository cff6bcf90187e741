"""A whole machine's capacity on paper, and the SMT factor as measured."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import Any

import pandas as pd

from cpulab.models.estimates import WORK, require_alike
from cpulab.models.product import ProductFit, fit_product

# A rule of thumb, by threads per core. Where there are runs, `smt_factor` measures it instead.
ASSUMED_SMT = MappingProxyType({1: 1.0, 2: 1.3, 4: 1.5})


def capacity(
    ghz: Any, cores: Any, issue_width: Any, threads_per_core: Any = 1, *, smt: Any = None
) -> Any:
    """clock × cores × issue width × SMT factor, in 10⁹ issue slots a second.

    Takes numbers or columns. The factor is `smt` if given, else that of `ASSUMED_SMT`.
    """
    if smt is None:
        counts = pd.Series(threads_per_core)
        if unknown := set(counts.dropna()) - set(ASSUMED_SMT):
            raise ValueError(f"no factor is assumed for {min(unknown)} threads per core: pass smt=")
        smt = counts.map(dict(ASSUMED_SMT)).astype(float)
        smt = smt if pd.api.types.is_list_like(threads_per_core) else smt.item()
    return ghz * cores * issue_width * smt


def fit_capacity(
    machines: pd.DataFrame,
    *,
    throughput: str = "throughput",
    ghz: str = "ghz",
    cores: str = "cores",
    issue_width: str = "issue_width",
    threads_per_core: str = "threads_per_core",
    smt: str | None = None,
) -> ProductFit:
    """Fit throughput = k × `capacity`, with one row a machine.

    The SMT factors are those in the column `smt` if it is given, else those of `ASSUMED_SMT`.
    `predict` takes `ghz`, `cores`, `issue_width` and `smt`.
    """
    if smt is None:
        smt = "assumed_smt"
        machines = machines.assign(assumed_smt=machines[threads_per_core].map(dict(ASSUMED_SMT)))
    columns = {"ghz": ghz, "cores": cores, "issue_width": issue_width, "smt": smt}
    formula = "throughput = k × clock × cores × issue width × SMT factor"
    baselines = {"cores only": ["cores"], "no width": ["ghz", "cores", "smt"]}
    if machines[issue_width].eq(1).all():  # as when the widths are not known
        formula, baselines = formula.replace(" × issue width", ""), {"cores only": ["cores"]}
    return fit_product(
        machines,
        throughput,
        {name: (column, 1) for name, column in columns.items()},
        formula=formula,
        baselines=baselines,
    )


def smt_factor(
    runs: pd.DataFrame,
    throughput: str,
    *,
    by: str | Sequence[str] = "machine",
    threads: str = "threads",
    cores: str = "cores",
) -> pd.DataFrame:
    """The throughput of one core with several threads, over the same with one.

    Only rows with one core count, and repeats give their median. For a time, pass its reciprocal.
    Returns `by`, `threads`, `single`, `together`, `factor` and `assumed`.
    """
    keys = [by] if isinstance(by, str) else list(by)
    one_core = runs[runs[cores].eq(1).fillna(False) & runs[throughput].notna()]
    require_alike(one_core, ("machine", "config", *WORK), within=[*keys, threads])
    require_alike(one_core, ("machine", *WORK), within=keys)
    groups = one_core.groupby([*keys, threads], sort=False, dropna=False)
    medians = groups[throughput].median().reset_index().rename(columns={threads: "threads"})
    single = medians[medians["threads"] == 1].rename(columns={throughput: "single"})
    together = medians[medians["threads"] > 1].rename(columns={throughput: "together"})
    pairs = together.merge(single[[*keys, "single"]], on=keys)
    return pairs[[*keys, "threads", "single", "together"]].assign(
        factor=pairs["together"] / pairs["single"],
        assumed=pairs["threads"].map(dict(ASSUMED_SMT)).astype(float),
    )
