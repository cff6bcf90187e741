"""What every fit shares: estimates with intervals, the choice of rows, and notes on its worth."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from cpulab.text.language import phrase, tr

# The columns in which `measurements` and `metrics.perf` say what work a row measured.
WORK = ("benchmark", "parameters", "unit", "program")


class TooLittleData(ValueError):
    """A fit was refused, because so few rows would fit almost anything."""


class Estimate(NamedTuple):
    """A value with the ends of its 95% interval."""

    value: float
    low: float
    high: float


class Prediction(NamedTuple):
    """Where 95% of new cases should fall; `extrapolated` if a term is outside those fitted."""

    value: float
    low: float
    high: float
    extrapolated: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """What a fit is worth.

    `loo` is the RMS leave-one-out log error (0.10 is about 10%), and `baselines` holds the same
    for simpler models. `rows` gains `fitted` and `residual_pct`; `left_out` gains `reason`.
    """

    n: int
    loo: float
    baselines: Mapping[str, float]
    notes: tuple[str, ...]
    rows: pd.DataFrame = field(repr=False)
    left_out: pd.DataFrame = field(repr=False)

    def _errors(self) -> dict[str, float]:
        return {"LOO": self.loo} | {f"LOO, {name}": loo for name, loo in self.baselines.items()}


def geometric_mean(ratios: ArrayLike) -> Estimate:
    """The typical ratio, with a t interval on the logarithms; one ratio has no interval."""
    logs = np.log(pd.Series(ratios, dtype=float).dropna().to_numpy())
    if not len(logs):
        raise TooLittleData("there are no ratios to average")
    error = logs.std(ddof=1) / np.sqrt(len(logs)) if len(logs) > 1 else np.nan
    centre = around(logs.mean(), error, len(logs) - 1)
    return Estimate(*np.exp(centre).tolist())


def around(value: float, standard_error: float, freedom: int) -> Estimate:
    """The value with its t interval, on this many degrees of freedom."""
    reach = stdtrit(freedom, 0.975) * standard_error
    return Estimate(float(value), float(value - reach), float(value + reach))


def rms(errors: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def held_out_errors(values: np.ndarray | pd.Series, *terms: np.ndarray | pd.Series) -> np.ndarray:
    """Each value less what the others predict: their mean, or their least-squares fit to `terms`.

    That is the residual over 1 − its leverage, so nothing is fitted twice. The error is infinite
    for a row that alone sets a slope.
    """
    centred, *columns = (np.asarray(column - column.mean()) for column in (values, *terms))
    basis = np.linalg.qr(np.column_stack([np.ones(len(centred)), *columns])).Q
    residuals, share = centred - basis @ (centred @ basis), 1 - np.square(basis).sum(axis=1)
    return np.divide(residuals, share, out=np.full(len(share), np.inf), where=share > 1e-9)


def split_rows(
    frame: pd.DataFrame, columns: Iterable[str], unfit: Mapping[str, Any], positive: bool = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that can be fitted, and the others with the first `reason` that applies.

    `unfit` has the caller's reasons, each with a mask of rows. All `columns` must hold a number.
    """
    masks = dict(unfit)
    for column in columns:
        if column not in frame:
            raise KeyError(f"no column {column!r}; the frame has {', '.join(map(str, frame))}")
        values = frame[column].astype(float)
        masks[f"no {column}"] = ~np.isfinite(values)
        masks[f"{column} is not positive"] = positive and values <= 0
    applies = [pd.Series(mask, frame.index, "boolean").fillna(False) for mask in masks.values()]
    reasons = np.select([mask.to_numpy(bool) for mask in applies], list(masks), "")
    return frame[reasons == ""], frame.assign(reason=reasons)[reasons != ""]


def require_rows(count: int, parameters: int, left_out: pd.DataFrame, what: str = "rows") -> None:
    """Two rows more than parameters is the least that leaves a residual in every LOO fit."""
    if count < parameters + 2:
        why = "; ".join(left_out["reason"].unique())
        detail = f" ({len(left_out)} left out: {why})" if len(left_out) else ""
        raise TooLittleData(f"this fit needs {parameters + 2} {what} and has {count}{detail}")


def require_alike(frame: pd.DataFrame, columns: Iterable[str], within: Iterable[str] = ()) -> None:
    """Refuse rows that differ in one of `columns`, though they agree in those `within`."""
    groups = frame.groupby(list(within) or np.zeros(len(frame)), dropna=False)
    for column in frame.columns.intersection(list(columns)):
        if groups[column].nunique(dropna=False).gt(1).any():
            raise ValueError(f"these rows differ in {column}: take one {column} at a time")


def assess(
    rows: pd.DataFrame,
    observed: str,
    fitted: ArrayLike,
    left_out: pd.DataFrame,
    loo: float,
    baselines: Mapping[str, float],
) -> dict[str, Any]:
    """The fields of a `Fit`, with the notes that a reader needs before trusting it."""
    notes = []
    best = min(baselines, key=baselines.__getitem__)
    if baselines[best] <= loo + 1e-9:
        template = (
            "It predicts no better than a simpler model ({model}): "
            "leave-one-out error {loo:.3f} against {simpler:.3f}."
        )
        notes.append(tr(template, model=phrase(best), loo=loo, simpler=baselines[best]))
    if len(left_out):
        counts = left_out["reason"].value_counts(sort=False).items()
        notes.append(f"Left out: {'; '.join(f'{count} ({why})' for why, count in counts)}.")
    rows = rows.assign(fitted=fitted, residual_pct=100 * (rows[observed] / fitted - 1))
    errors = {"loo": loo, "baselines": baselines}
    return {"n": len(rows), "rows": rows, "left_out": left_out, "notes": tuple(notes), **errors}
