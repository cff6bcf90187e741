"""observed = k × a product of terms: the one estimator behind the three models.

Errors between machines are ratios, so it works on logarithms: k is the geometric mean of
observed / product. With a handful of rows a t interval is honest and a bootstrap is not.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from cpulab.models import estimates
from cpulab.models.estimates import Estimate, Fit, Prediction, held_out_errors, rms

Terms = Mapping[str, tuple[str, int]]  # a term's name: its column and its power


@dataclass(frozen=True, eq=False, kw_only=True)
class ProductFit(Fit):
    """A fitted constant. `rows` also gains `product` and `observed`."""

    formula: str
    k: Estimate
    _terms: Terms = field(repr=False)

    @property
    def prediction_factor(self) -> float:
        """A new machine should fall within this factor of the fit, 95 times in 100."""
        spread = np.log(self.rows["observed"] / self.rows["fitted"]).std()
        return float(np.exp(estimates.around(0, spread * np.sqrt(1 + 1 / self.n), self.n - 1).high))

    def predict(self, **terms: float) -> Prediction:
        """Predict a new machine from the formula's terms, such as `ghz=3.0, ipc=1.2`."""
        if terms.keys() != self._terms.keys() or not all(value > 0 for value in terms.values()):
            raise ValueError(f"predict needs a positive value for {', '.join(self._terms)}")
        value, outside = self.k.value, False
        for name, (column, power) in self._terms.items():
            value *= terms[name] ** power
            outside |= not self.rows[column].min() <= terms[name] <= self.rows[column].max()
        factor = self.prediction_factor
        return Prediction(value, value / factor, value * factor, bool(outside))

    def curve(self) -> pd.DataFrame:
        """The fitted line over the data's range, with its prediction interval, for `scatter`."""
        fitted = self.rows["product"]
        product = np.geomspace(fitted.min() / 1.1, fitted.max() * 1.1, 9)
        line, factor = self.k.value * product, self.prediction_factor
        curve = pd.DataFrame({"product": product, "observed": line})
        return curve.assign(low=line / factor, high=line * factor)

    def summary(self) -> pd.Series:
        """The fit on one line, to lay beside others."""
        k = {"n": self.n, "k": self.k.value, "k low": self.k.low, "k high": self.k.high}
        return pd.Series(k | self._errors())


def fit_product(
    frame: pd.DataFrame,
    observed: str,
    terms: Terms,
    *,
    formula: str,
    baselines: Mapping[str, Sequence[str]],
    unfit: Mapping[str, Any] | None = None,
) -> ProductFit:
    """The fit to the rows of one work. `baselines` names simpler models by the terms they keep."""
    columns = [observed, *(column for column, _ in terms.values())]
    rows, left_out = _of_one_work(*estimates.split_rows(frame, columns, unfit or {}))
    estimates.require_rows(len(rows), 1, left_out)
    values = rows[observed].astype(float)
    factors = pd.DataFrame({name: rows[c].astype(float) ** p for name, (c, p) in terms.items()})

    def loo_of(names: Iterable[str]) -> float:
        return rms(held_out_errors(np.log(values / factors[list(names)].prod(axis=1))))

    rows = rows.assign(product=factors.prod(axis=1), observed=values)
    k, loo = estimates.geometric_mean(values / rows["product"]), loo_of(terms)
    simpler = {name: loo_of(kept) for name, kept in {"constant": [], **baselines}.items()}
    worth = estimates.assess(rows, "observed", k.value * rows["product"], left_out, loo, simpler)
    return ProductFit(formula=formula, k=k, _terms=terms, **worth)


def _of_one_work(rows: pd.DataFrame, left_out: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of the work that most machines ran, and `left_out` with the others added."""
    named = [column for column in estimates.WORK if column in rows]
    if not named or rows.empty:
        return rows, left_out
    work = rows.groupby(named, dropna=False, sort=False).ngroup().to_numpy()
    machines = rows["machine"] if "machine" in rows else pd.Series(work)
    widest = machines.groupby(work).agg(["nunique", "size"]).nlargest(1, ["nunique", "size"])
    is_kept = work == widest.index[0]
    others = rows[~is_kept].assign(reason=f"other work than {rows[is_kept][named[0]].iloc[0]}")
    return rows[is_kept], pd.concat([left_out, others])
