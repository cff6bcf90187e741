"""The model: throughput is size × a product of powers of the inputs × a microarchitecture's factor.

It is a linear regression on logarithms. Large errors count less than their square (Huber's loss),
because a few servers were measured on a busy or a changed host. The penalty is an elastic net: its
lasso part drops the inputs that do not help, so every fit chooses its inputs from its own rows.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from cpulab.cloud import public
from cpulab.cloud.inputs import MAKERS, NUMBERS, WHOLE_MACHINE
from cpulab.cloud.weighting import cpu_weights, typical

COVERAGE = 0.8

_RIDGE = 1.0  # the penalties are on standardised inputs, where one CPU's rows weigh 1
_LASSO = 0.05
_HUBER = 0.05  # errors above 5% count by their size, not by its square
_SHRINK = 0.5  # a microarchitecture's factor is pulled towards 1 with the weight of half a CPU
_DROPPED = 0.002  # an input is dropped if a standard deviation of it changes less than 0.2%
_ROUNDS = 8
_MAX_FOLDS = 24


class Fit(NamedTuple):
    """log(throughput / size) = constant + terms @ exponents + the microarchitecture's offset."""

    constant: float
    exponents: np.ndarray
    offsets: np.ndarray  # by microarchitecture's code; 0 for one with no rows, and for code -1


class Model:
    """One workload, fitted to the public servers that have all of these input columns."""

    def __init__(self, workload: str, columns: tuple[str, ...], servers: pd.DataFrame) -> None:
        self.columns = columns
        self.size = "cores" if "cores" in columns else "vcpus"
        self.rows = servers.dropna(subset=[workload, *columns])
        self.terms = self.terms_of(self.rows)
        self.weights = cpu_weights(self.rows["cpu_name"]).to_numpy()
        self._codes, self.designs = pd.factorize(self.rows["microarchitecture"])
        self._x = self.terms.to_numpy()
        self._y = np.log(self.rows[workload] / self.rows[self.size]).to_numpy()
        # A server whose host changed is predicted and scored, but nothing is learned from it.
        self._sound = self.rows["host_changed"].ne(1).to_numpy()

    def terms_of(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The logarithm of each input, with whole-machine scores divided by the size."""
        numbers = [column for column in self.columns if column != "cpu_maker"]
        size = rows[self.size].to_numpy(float)[:, None]
        values = rows[numbers].to_numpy(float) / np.where(np.isin(numbers, WHOLE_MACHINE), size, 1)
        makers = MAKERS if "cpu_maker" in self.columns else ()
        made_by = [rows["cpu_maker"].eq(maker).to_numpy(float) for maker in makers]
        terms = np.column_stack([np.log(values), *made_by])
        return pd.DataFrame(terms, rows.index, [*numbers, *makers])

    @cached_property
    def fit(self) -> Fit:
        return self._fitted(self._sound)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        designs = self.designs.get_indexer(rows["microarchitecture"])
        logs = self.fit.constant + self.terms_of(rows).to_numpy() @ self.fit.exponents
        return np.exp(logs + self.fit.offsets[designs]) * rows[self.size].to_numpy()

    def held_out(self, left_out: str) -> pd.Series:
        """log(predicted / measured) for each server, by a fit that saw nothing of its group.

        `left_out` is `cpu_name`, `microarchitecture` or `cpu_maker`.
        """
        return self._left_out(left_out).sum(axis=1, skipna=False)

    @cached_property
    def margins(self) -> dict[str, float]:
        """The absolute log error that 80% of left-out servers stay within, by what was new.

        `cpu`: a new CPU of a public microarchitecture. `unknown`: its microarchitecture is not
        given, so it may be new too. Then a new `microarchitecture`, and a new `maker`. Each margin
        is at least as wide as the one before.
        """
        new_cpu = self._left_out("cpu_name")
        new_design = self._left_out("microarchitecture")["error"]
        errors = {
            "cpu": (new_cpu["error"] + new_cpu["offset"])[new_cpu["offset"] != 0],
            "unknown": pd.concat([new_cpu["error"], new_design]),
            "microarchitecture": new_design,
            "maker": self._left_out("cpu_maker")["error"],
        }
        # After n CPUs, a new one ranks among n + 1: the correction of conformal prediction.
        share = min(COVERAGE * (1 + 1 / self.weights.sum()), 1)
        margins = [typical(error.abs(), self.rows, share) for error in errors.values()]
        return dict(zip(errors, np.fmax.accumulate(margins), strict=True))

    def _left_out(self, group: str) -> pd.DataFrame:
        """Each server's held-out `error` before its `offset` is added.

        Beyond 24 groups, several are left out at a time, from different microarchitectures.
        """
        order = ["microarchitecture", group] if group == "cpu_name" else [group]
        folds = self.rows.groupby(order).ngroup().to_numpy() % _MAX_FOLDS
        errors, offsets = np.full((2, len(folds)), np.nan)
        for fold in np.unique(folds):
            test = folds == fold
            if (train := self._sound & ~test).any():
                fit = self._fitted(train)
                errors[test] = fit.constant + self._x[test] @ fit.exponents - self._y[test]
                offsets[test] = fit.offsets[self._codes[test]]
        return pd.DataFrame({"error": errors, "offset": offsets}, self.rows.index)

    def _fitted(self, train: np.ndarray) -> Fit:
        x, y, weights = self._x[train], self._y[train], self.weights[train]
        centre = np.average(x, axis=0, weights=weights)
        spread = np.sqrt(np.average((x - centre) ** 2, axis=0, weights=weights))
        spread[self.terms.columns.isin(MAKERS) | (spread < 1e-6)] = 1
        scaled = np.column_stack([np.ones(len(x)), (x - centre) / spread])
        robust, penalty = weights, np.full(scaled.shape[1], _RIDGE)
        for _ in range(_ROUNDS):  # reweighted least squares solves both Huber's loss and the lasso
            penalty[0] = 0
            weighted = scaled * np.sqrt(robust)[:, None]
            slopes = np.linalg.solve(weighted.T @ weighted + np.diag(penalty), robust * y @ scaled)
            robust = weights * _HUBER / np.maximum(np.abs(y - scaled @ slopes), _HUBER)
            penalty = _RIDGE + _LASSO / np.maximum(np.abs(slopes), 1e-6)
        exponents = np.where(np.abs(slopes[1:]) < _DROPPED, 0, slopes[1:] / spread)
        constant = slopes[0] - centre @ exponents
        codes, count = self._codes[train], len(self.designs) + 1
        missed = np.bincount(codes, robust * (y - constant - x @ exponents), count)
        return Fit(constant, exponents, missed / (np.bincount(codes, robust, count) + _SHRINK))


@lru_cache(maxsize=32)
def public_model(workload: str, given: tuple[str, ...], hidden: tuple[str, ...] = ()) -> Model:
    """The model of a workload from the `given` inputs, fitted without the `hidden` CPU names."""
    public.check_workload(workload)
    # Cores and threads a core make vcpus redundant.
    used = set(given) - ({"vcpus"} if "cores" in given else set())
    columns = tuple(column for column in (*NUMBERS, "cpu_maker") if column in used)
    servers = public.dedicated()
    return Model(workload, columns, servers[~servers["cpu_name"].isin(hidden)])
