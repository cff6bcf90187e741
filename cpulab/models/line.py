"""A straight line by least squares: latency against distance, or a power law on logarithms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cpulab.models import estimates
from cpulab.models.estimates import Estimate, Fit, TooLittleData, held_out_errors, rms


@dataclass(frozen=True, eq=False, kw_only=True)
class LineFit(Fit):
    """A line. Its `loo` is in y's unit, unless it was fitted on logarithms."""

    intercept: float
    slope: Estimate
    r_squared: float


def fit_line(frame: pd.DataFrame, x: str, y: str, *, log: bool = False) -> LineFit:
    """Fit y = intercept + slope × x. With `log`, ln y to ln x, so that the slope is an exponent."""
    from scipy.stats import linregress  # slow to import, and no command needs it

    rows, left_out = estimates.split_rows(frame, [x, y], {}, positive=log)
    estimates.require_rows(len(rows), 2, left_out)
    points = rows[[x, y]].to_numpy(float).T
    xs, ys = np.log(points) if log else points
    if np.ptp(xs) == 0:
        raise TooLittleData(f"every row has the same {x}, so there is no slope")
    line = linregress(xs, ys)
    fitted = line.intercept + line.slope * xs
    loo, baselines = rms(held_out_errors(ys, xs)), {"constant": rms(held_out_errors(ys))}
    return LineFit(
        intercept=float(line.intercept),
        slope=estimates.around(line.slope, line.stderr if ys.var() else 0, len(rows) - 2),
        r_squared=float(line.rvalue**2) if ys.var() else np.nan,
        **estimates.assess(rows, y, np.exp(fitted) if log else fitted, left_out, loo, baselines),
    )
