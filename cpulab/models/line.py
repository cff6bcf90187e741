"""A straight line by least squares: latency against distance, or a power law on logarithms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cpulab.models.estimates import (
    Estimate,
    Fit,
    TooLittleData,
    around,
    remarks,
    require_rows,
    rms,
    split_rows,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class LineFit(Fit):
    """A line. Its `loo` is in y's unit, unless it was fitted on logarithms."""

    intercept: float
    slope: Estimate
    r_squared: float


def fit_line(frame: pd.DataFrame, x: str, y: str, *, log: bool = False) -> LineFit:
    """Fit y = intercept + slope × x. With `log`, ln y to ln x, so that the slope is an exponent."""
    rows, left_out = split_rows(frame, [x, y], positive=log)
    require_rows(len(rows), 2, left_out)
    xs, ys = (rows[column].to_numpy(float) for column in (x, y))
    if np.ptp(xs) == 0:
        raise TooLittleData(f"every row has the same {x}, so there is no slope")
    if log:
        xs, ys = np.log(xs), np.log(ys)
    n, spread = len(xs), np.sum((xs - xs.mean()) ** 2)
    slope, intercept = np.polyfit(xs, ys, 1)
    residuals = ys - (intercept + slope * xs)
    leverage = 1 / n + (xs - xs.mean()) ** 2 / spread
    # A row that alone sets the slope cannot be predicted from the others.
    loo = rms(residuals / (1 - leverage)) if leverage.max() < 1 - 1e-9 else np.inf
    baselines = {"constant": rms((ys - ys.mean()) * n / (n - 1))}
    fitted = np.exp(ys - residuals) if log else ys - residuals
    return LineFit(
        intercept=float(intercept),
        slope=around(slope, np.sqrt(np.sum(residuals**2) / (n - 2) / spread), n - 2),
        r_squared=float(1 - residuals.var() / ys.var()) if ys.var() else np.nan,
        n=n,
        loo=loo,
        baselines=baselines,
        notes=tuple(remarks(loo, baselines, left_out)),
        rows=rows.assign(fitted=fitted, residual_pct=100 * (rows[y] / fitted - 1)),
        left_out=left_out,
    )
