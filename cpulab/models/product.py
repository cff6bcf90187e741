"""observed = k × a product of terms: the one estimator behind the three models.

Errors between machines are ratios, so it works on logarithms: k is the geometric mean of
observed / product. With a handful of rows a t interval is honest and a bootstrap is not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cpulab.models.estimates import (
    Estimate,
    Fit,
    Prediction,
    geometric_mean,
    remarks,
    require_rows,
    split_rows,
)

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
        return float(np.exp(stdtrit(self.n - 1, 0.975) * spread * np.sqrt(1 + 1 / self.n)))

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
        product = np.geomspace(
            self.rows["product"].min() / 1.1, self.rows["product"].max() * 1.1, 9
        )
        line, factor = self.k.value * product, self.prediction_factor
        columns = {
            "product": product,
            "observed": line,
            "low": line / factor,
            "high": line * factor,
        }
        return pd.DataFrame(columns)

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
    reasons: pd.Series | None = None,
) -> ProductFit:
    """`baselines` names simpler models by the terms that they keep."""
    rows, left_out = split_rows(frame, [observed, *(c for c, _ in terms.values())], reasons)
    require_rows(len(rows), 1, left_out)
    values = rows[observed].astype(float)

    def product_of(names: Sequence[str]) -> pd.Series:
        product = pd.Series(1.0, rows.index)
        for column, power in (terms[name] for name in names):
            product *= rows[column].astype(float) ** power
        return product

    def loo_of(names: Sequence[str]) -> float:
        # Leaving one row out of a mean has a closed form.
        return float(
            np.log(values / product_of(names)).std() * np.sqrt(len(rows) / (len(rows) - 1))
        )

    product = product_of(list(terms))
    k, loo = geometric_mean(values / product), loo_of(list(terms))
    simpler = {name: loo_of(kept) for name, kept in {"constant": [], **baselines}.items()}
    fitted = k.value * product
    rows = rows.assign(
        product=product, observed=values, fitted=fitted, residual_pct=100 * (values / fitted - 1)
    )
    notes = tuple(remarks(loo, simpler, left_out))
    return ProductFit(
        formula=formula,
        k=k,
        n=len(rows),
        loo=loo,
        baselines=simpler,
        notes=notes,
        rows=rows,
        left_out=left_out,
        _terms=terms,
    )
