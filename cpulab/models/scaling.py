"""Throughput against cores: X(N) = λN / (1 + σ(N − 1) + κN(N − 1)).

That is Gunther's Universal Scalability Law (USL). Without κ it is Amdahl's law, and without σ
as well it is linear. Fitted by least squares on ln X, with σ and κ at least 0.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from cpulab.models import estimates
from cpulab.models.estimates import Estimate, Fit
from cpulab.text.numbers import rounded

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
        sigma, kappa = self.sigma.value, self.kappa.value
        return float(np.sqrt(max(1 - sigma, kappa) / kappa)) if kappa else None

    def predict(self, cores: Any) -> Any:
        """The fitted throughput, for a number of cores or an array of them."""
        return _throughput(cores, self.rate, self.sigma.value, self.kappa.value)

    def curve(self) -> pd.DataFrame:
        """The fitted curve over the data's range, for `scatter`."""
        cores = np.linspace(self.rows["cores"].min(), self.rows["cores"].max(), 48)
        return pd.DataFrame({"cores": cores, "observed": self.predict(cores)})

    def summary(self) -> pd.Series:
        """The fit on one line, to lay beside others."""
        cells = {"n": self.n, "λ": rounded(self.rate)}
        shown = {"σ": self.sigma, "κ": self.kappa} if self.law == "usl" else {"σ": self.sigma}
        for name, (value, _, high) in shown.items():
            cells |= {name: rounded(value, 3), f"{name} ±": rounded(high - value, 2)}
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
    unfit = {"more threads than cores": "threads" in runs and runs["threads"] > runs[cores]}
    usable, left_out = estimates.split_rows(runs, [cores, throughput], unfit)
    estimates.require_alike(usable, ("machine", *estimates.WORK))
    estimates.require_alike(usable, ["config"], within=[cores])  # a config may name a core count
    medians = usable.groupby(cores)[throughput].median()
    counts, observed = medians.index.to_numpy(float), medians.to_numpy(float)
    law = law or ("usl" if len(counts) >= _PARAMETERS["usl"] + 2 else "amdahl")
    size = _PARAMETERS[law]
    estimates.require_rows(len(counts), size, left_out, "core counts")

    (rate, sigma, kappa), jacobian = _solve(counts, observed, size)
    fitted = _throughput(counts, rate, sigma, kappa)
    freedom = len(counts) - size
    variance = np.sum(np.log(observed / fitted) ** 2) / freedom
    errors = np.pad(np.sqrt(variance * np.diag(np.linalg.inv(jacobian.T @ jacobian))), (0, 2))
    loo = _loo(counts, observed, size)
    baselines = {name: _loo(counts, observed, s) for name, s in _PARAMETERS.items() if s < size}
    rows = pd.DataFrame({"cores": medians.index, "observed": observed})
    rows["efficiency"] = observed / counts / (observed[0] / counts[0])
    fit = ScalingFit(
        law=law,
        rate=rate,
        sigma=estimates.around(sigma, errors[1], freedom),
        kappa=estimates.around(kappa, errors[2], freedom),
        **estimates.assess(rows, "observed", fitted, left_out, loo, baselines),
    )
    if (peak := fit.peak_cores) and observed.argmax() == len(observed) - 1:
        note = f"Throughput never fell, so the peak at {peak:.0f} cores is not an observation."
        return replace(fit, notes=(*fit.notes, note))
    return fit


def _throughput(cores: Any, rate: float, sigma: float, kappa: float) -> Any:
    return rate * cores / (1 + sigma * (cores - 1) + kappa * cores * (cores - 1))


def _solve(counts: np.ndarray, observed: np.ndarray, size: int) -> tuple[list[float], np.ndarray]:
    """λ, σ and κ, of which the first `size` are free and the rest 0; and the Jacobian of ln X."""

    def full(free: np.ndarray) -> tuple[float, float, float]:
        log_rate, sigma, kappa = (*free, 0, 0)[:3]
        return np.exp(log_rate), sigma, kappa

    solution = least_squares(
        lambda free: np.log(_throughput(counts, *full(free)) / observed),
        [np.log(observed[0] / counts[0]), 0.01, 1e-5][:size],
        jac="cs",  # complex steps are exact, which a κ near 0 needs
        bounds=([-np.inf, 0, 0][:size], np.inf),
        method="dogbox",  # lands on a bound, where the default method only creeps towards it
        x_scale="jac",
        ftol=None,
        xtol=1e-13,
        gtol=1e-13,
    )
    # Optimisers differ between platforms in their last digits, and everything drawn follows.
    return [rounded(value, 5) if value > 1e-10 else 0.0 for value in full(solution.x)], solution.jac


def _loo(counts: np.ndarray, observed: np.ndarray, size: int) -> float:
    """The RMS log error of each count's throughput as the other counts predict it."""
    predicted = [
        _throughput(count, *_solve(np.delete(counts, i), np.delete(observed, i), size)[0])
        for i, count in enumerate(counts)
    ]
    return estimates.rms(np.log(observed / predicted))
