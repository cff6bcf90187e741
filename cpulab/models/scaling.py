"""Throughput against cores: X(N) = λN / (1 + σ(N − 1) + κN(N − 1)).

That is Gunther's Universal Scalability Law (USL). Without κ it is Amdahl's law, and without σ
as well it is linear. Fitted by least squares on ln X, with σ and κ at least 0.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from cpulab.models.estimates import Estimate, Fit, around, remarks, require_rows, rms, split_rows

_PARAMETERS = {"linear": 1, "amdahl": 2, "usl": 3}


@dataclass(frozen=True, eq=False, kw_only=True)
class ScalingFit(Fit):
    """`rate` is λ, `sigma` the serial share and `kappa` the cost of keeping cores coherent.

    The intervals are Wald's, and only indicative near 0. `rows` has `cores`, `observed` and
    `efficiency`: throughput per core, against that of the fewest cores.
    """

    law: str
    rate: float
    sigma: Estimate
    kappa: Estimate

    @property
    def peak_cores(self) -> float | None:
        """Where the fitted curve turns down, if it does."""
        return _peak(self.sigma.value, self.kappa.value)

    def predict(self, cores: Any) -> Any:
        """The fitted throughput, for a number of cores or an array of them."""
        return _throughput(cores, self.rate, self.sigma.value, self.kappa.value)

    def curve(self) -> pd.DataFrame:
        """The fitted curve over the data's range, for `scatter`."""
        cores = np.linspace(self.rows["cores"].min(), self.rows["cores"].max(), 48)
        return pd.DataFrame({"cores": cores, "observed": self.predict(cores)})

    def summary(self) -> pd.Series:
        """The fit on one line, to lay beside others."""
        cells = {"n": self.n, "λ": float(f"{self.rate:.4g}")}
        shown = {"σ": self.sigma, "κ": self.kappa} if self.law == "usl" else {"σ": self.sigma}
        for name, (value, _, high) in shown.items():
            cells |= {name: float(f"{value:.3g}"), f"{name} ±": float(f"{high - value:.2g}")}
        if self.law == "usl":
            cells["peak cores"] = self.peak_cores or np.nan
        return pd.Series(cells | self._errors())


def fit_scaling(
    runs: pd.DataFrame, throughput: str, *, cores: str = "cores", law: str | None = None
) -> ScalingFit:
    """Fit one series by "amdahl" or "usl"; by default, USL if there are five core counts.

    Repeats give their median. Rows with more `threads` than cores measure SMT and are left out.
    """
    if law not in (None, "amdahl", "usl"):
        raise ValueError(f"law is {law!r}; it can be 'amdahl' or 'usl'")
    reasons = pd.Series(None, runs.index, dtype=object)
    if "threads" in runs:
        shared = (runs["threads"] > runs[cores]).fillna(False)
        reasons = reasons.mask(shared, "more threads than cores")
    usable, left_out = split_rows(runs, [cores, throughput], reasons)
    medians = usable.groupby(cores)[throughput].median()
    counts, observed = medians.index.to_numpy(float), medians.to_numpy(float)
    law = law or ("usl" if len(counts) >= _PARAMETERS["usl"] + 2 else "amdahl")
    size = _PARAMETERS[law]
    require_rows(len(counts), size, left_out, "core counts")

    rate, sigma, kappa = _solve(counts, observed, size)
    fitted = _throughput(counts, rate, sigma, kappa)
    errors = _standard_errors(counts, np.log(observed / fitted), sigma, kappa, size)
    loo = _loo(counts, observed, size)
    baselines = {name: _loo(counts, observed, s) for name, s in _PARAMETERS.items() if s < size}
    notes = remarks(loo, baselines, left_out)
    if (peak := _peak(sigma, kappa)) and observed.argmax() == len(observed) - 1:
        notes.append(
            f"Throughput never fell, so the peak at {peak:.0f} cores is not an observation."
        )
    rows = pd.DataFrame({"cores": medians.index, "observed": observed}).assign(
        efficiency=observed / counts / (observed[0] / counts[0]),
        fitted=fitted,
        residual_pct=100 * (observed / fitted - 1),
    )
    freedom = len(counts) - size
    return ScalingFit(
        law=law,
        rate=rate,
        sigma=around(sigma, errors[1], freedom),
        kappa=around(kappa, errors[2], freedom),
        n=len(counts),
        loo=loo,
        baselines=baselines,
        notes=tuple(notes),
        rows=rows,
        left_out=left_out,
    )


def _throughput(cores: Any, rate: float, sigma: float, kappa: float) -> Any:
    return rate * cores / (1 + sigma * (cores - 1) + kappa * cores * (cores - 1))


def _peak(sigma: float, kappa: float) -> float | None:
    return float(np.sqrt(max(1 - sigma, kappa) / kappa)) if kappa else None


def _gradient(counts: np.ndarray, sigma: float, kappa: float) -> np.ndarray:
    """Of ln X, with respect to ln λ, σ and κ."""
    slowdown = counts / _throughput(counts, 1, sigma, kappa)
    terms = [slowdown, -(counts - 1), -counts * (counts - 1)]
    return np.column_stack(terms) / slowdown[:, None]


def _solve(counts: np.ndarray, observed: np.ndarray, size: int) -> tuple[float, float, float]:
    """λ, σ and κ, of which the first `size` are free and the rest 0."""

    def full(free: np.ndarray) -> tuple[float, float, float]:
        log_rate, sigma, kappa = np.pad(free, (0, 3 - size))
        return np.exp(log_rate), sigma, kappa

    solution = least_squares(
        lambda free: np.log(_throughput(counts, *full(free)) / observed),
        [np.log(observed[0] / counts[0]), 0.01, 1e-5][:size],
        jac=lambda free: _gradient(counts, *full(free)[1:])[:, :size],
        bounds=([-np.inf, 0, 0][:size], np.inf),
        method="dogbox",  # lands on a bound, where the default method only creeps towards it
        x_scale="jac",
        ftol=None,
        xtol=1e-13,
        gtol=1e-13,
    )
    rate, sigma, kappa = (_stable(value) for value in full(solution.x))
    return rate, sigma, kappa


def _stable(value: float) -> float:
    """Optimisers differ between platforms in their last digits, and everything drawn follows."""
    return float(f"{value:.5g}") if value > 1e-10 else 0.0


def _standard_errors(
    counts: np.ndarray, residuals: np.ndarray, sigma: float, kappa: float, size: int
) -> np.ndarray:
    gradient = _gradient(counts, sigma, kappa)[:, :size]
    variance = np.sum(residuals**2) / (len(counts) - size)
    return np.pad(np.sqrt(variance * np.diag(np.linalg.inv(gradient.T @ gradient))), (0, 3 - size))


def _loo(counts: np.ndarray, observed: np.ndarray, size: int) -> float:
    predicted = [
        _throughput(count, *_solve(np.delete(counts, i), np.delete(observed, i), size))
        for i, count in enumerate(counts)
    ]
    return rms(np.log(observed / predicted))
