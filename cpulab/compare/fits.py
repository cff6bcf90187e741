"""The three models on the frame of set-ups."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from cpulab import models
from cpulab.compare import wording
from cpulab.text import join, numbers, phrase

# Each model's fit; its columns that come from runs, the predicted one first; and its other terms.
MODELS: dict[str, tuple[Callable[..., models.ProductFit], list[str], list[str]]] = {
    "time": (models.fit_time, ["elapsed_s"], ["ghz", "ipc"]),
    "latency": (models.fit_latency, ["performance", "rt_ns"], ["ghz"]),
    "capacity": (models.fit_capacity, ["throughput"], ["ghz", "cores", "smt"]),
}


def model_rows(setups: pd.DataFrame, model: str) -> pd.DataFrame:
    """The rows that have all of a model's inputs, with `observed`, `test`, `unit` and `flags`.

    A machine counts once, in the commonest config: its others are no independent evidence.
    Unless every machine has an issue width, all are taken as 1.
    """
    _, measured, terms = MODELS[model]
    rows = setups.assign(smt=setups["threads_per_core"].map(dict(models.ASSUMED_SMT)))
    rows = rows.dropna(subset=measured + terms)
    shared = rows.groupby("config", dropna=False)["machine"].transform("size")
    rows = rows.loc[sorted(shared.groupby(rows["machine"]).idxmax())]
    if not rows["ghz_basis"].eq("perf").all():  # turbo would count for some machines only
        rows["ghz"] = rows["nominal_ghz"].fillna(rows["ghz"])
        rows["ghz_basis"] = rows["ghz_basis"].where(rows["nominal_ghz"].isna(), "label")
    return rows.assign(
        issue_width=rows["issue_width"] if rows["issue_width"].notna().all() else 1.0,
        observed=rows[measured[0]],
        flags=[*map(wording.joined_flags, rows[[f"{m}_flags" for m in measured]].to_numpy())],
        **{about: rows[f"{measured[0]}_{about}"] for about in ("test", "unit", "source")},
    )


def fit(rows: pd.DataFrame, model: str) -> models.ProductFit | None:
    """A model's fit to its `model_rows`, or None if they are too few."""
    try:
        return MODELS[model][0](rows.drop(columns="unit"))
    except models.TooLittleData:
        return None


def summary(fitted: models.ProductFit) -> dict[str, Any]:
    """A fit as a row of a table, beside the best of its simpler models."""
    simpler = min(fitted.baselines, key=fitted.baselines.__getitem__)
    return {
        "formula": phrase(fitted.formula),
        "test": fitted.rows["test"].iloc[0],
        "machines": fitted.n,
        "k": "{} [{} – {}]".format(*map(numbers.number, fitted.k)),
        "loo": fitted.loo,
        "simpler": join(": ", (phrase(simpler), f"{fitted.baselines[simpler]:.3f}")),
        "flags": wording.joined_flags(fitted.rows["flags"]),
    }


def worst_first(rows: pd.DataFrame) -> pd.DataFrame:
    """Fitted rows, from the largest miss down."""
    return rows.sort_values("residual_pct", key=abs, ascending=False, kind="stable")
