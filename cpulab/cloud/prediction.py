"""A workload's throughput on a machine, with an interval from errors on CPUs that were left out."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cpulab.cloud import inputs, public
from cpulab.cloud.regression import Model, public_model
from cpulab.text import join, tr

# How far outside the public servers' range an input may be before that is extrapolation.
_SHEET_SLACK = np.log(1.05)
_MEASURED_SLACK = np.log(1.25)


def predict(machines: pd.DataFrame, workload: str) -> pd.DataFrame:
    """A workload column of `servers()`, predicted for each row from whichever inputs the row has.

    A row needs a size (`cores` or `vcpus`) and a speed (a clock, or an openssl or stress-ng score).
    One that has less, but names a public type in `server` or `like`, takes that type's inputs.
    No workload column is read. The result has the same index, and these columns:

    value, low, high: the whole machine's throughput, and its 80% interval.
    basis: the inputs used, and any reason for `extrapolated`; or what a null row lacks.
    extrapolated: whether the machine is unlike the public ones, so that even the interval may fail.
    """
    return predict_prepared(inputs.prepare(machines), workload).astype({"basis": "str"})


def explain(machine: pd.DataFrame | pd.Series, workload: str) -> pd.DataFrame:
    """The arithmetic behind `predict` for one machine: the `factor` column multiplies to its value.

    The first row is the average public server. Each other row is an input that the fit kept: its
    `value`, the public `average`, and `factor` = (value / average) ^ `exponent`. A score of the
    whole machine is taken per core.
    """
    rows = inputs.prepare(machine)
    if len(rows) != 1:
        raise ValueError(f"explain takes one machine, not {len(rows)}")
    if problem := rows["problem"].item():
        raise ValueError(problem)
    [(model, row)] = _by_model(rows, workload)
    terms = model.terms_of(row).iloc[0]
    centre = np.average(model.terms, axis=0, weights=model.weights)
    exponents = model.fit.exponents + (terms.index == model.size)
    table = pd.DataFrame({"value": np.exp(terms), "average": np.exp(centre), "exponent": exponents})
    table["factor"] = np.exp(exponents * (terms - centre))
    makers = table.index.isin(inputs.MAKERS)
    offset = model.fit.offsets[model.designs.get_indexer(row["microarchitecture"])].item()
    average = {"average public server": np.exp(model.fit.constant + centre @ exponents)}
    named = {"maker": table["factor"][makers].prod(), "microarchitecture": np.exp(offset)}
    first, last = pd.DataFrame({"factor": average}), pd.DataFrame({"factor": named})
    parts = [first, table[~makers & (exponents != 0)], last.query("factor != 1")]
    return pd.concat(parts)[list(table)].rename_axis("input")


def predict_prepared(
    machines: pd.DataFrame, workload: str, hidden: tuple[str, ...] = ()
) -> pd.DataFrame:
    """`predict` for the rows of `inputs.prepare`, by models that never saw the `hidden` CPUs."""
    public.check_workload(workload)
    rows = machines.reset_index(drop=True)
    value, margin = np.full((2, len(rows)), np.nan)
    basis, extrapolated = list(rows["problem"]), np.zeros(len(rows), bool)
    for model, alike in _by_model(rows[rows["problem"] == ""], workload, hidden):
        value[alike.index] = model.predict(alike)
        used = _describe(model)
        for row, outside in zip(alike.itertuples(), _outside(model, alike), strict=True):
            novelty, reasons = _novelty(model, row, outside)
            margin[row.Index], extrapolated[row.Index] = model.margins[novelty], bool(reasons)
            why = tr("extrapolated: {reasons}", reasons=join("; ", reasons)) if reasons else None
            basis[row.Index] = join("; ", (used, why, row.note))
    result = {"value": value, "low": value / np.exp(margin), "high": value * np.exp(margin)}
    notes = {"basis": pd.Series(basis, dtype=object), "extrapolated": extrapolated}
    return pd.DataFrame(result | notes).set_axis(machines.index)


def _by_model(
    rows: pd.DataFrame, workload: str, hidden: tuple[str, ...] = ()
) -> Iterator[tuple[Model, pd.DataFrame]]:
    """The rows that have the same inputs, with the model of those inputs."""
    has = rows[[*inputs.NUMBERS, "cpu_maker"]].notna()
    for _, same in has.groupby([row.tobytes() for row in has.to_numpy()]):
        yield public_model(workload, tuple(has.columns[same.iloc[0]]), hidden), rows.loc[same.index]


def _novelty(model: Model, row: Any, outside: list[str]) -> tuple[str, list[str]]:
    """What is new about a machine, which decides its interval, and how it extrapolates."""
    reasons = [tr("{input} is outside the public range", input=name) for name in outside[:3]]
    if row.shared_cpu == 1:
        reasons.insert(0, tr("its vCPUs are shared, and may be throttled"))
    if pd.notna(row.foreign):
        return "maker", [tr("no public CPU is of the family of {cpu}", cpu=row.foreign), *reasons]
    if pd.notna(design := row.microarchitecture) and design not in model.designs:
        reasons.insert(0, tr("no public server with these figures is a {design}", design=design))
    return "microarchitecture" if reasons else "unknown" if pd.isna(design) else "cpu", reasons


def _outside(model: Model, rows: pd.DataFrame) -> list[list[str]]:
    """Each row's inputs that are beyond the public ones; for its clock and caches, its maker's."""
    numbers = model.terms.columns.difference(inputs.MAKERS, sort=False)
    seen, terms = model.terms[numbers], model.terms_of(rows)[numbers].to_numpy()
    on_sheet = numbers.isin(inputs.SHEET)
    of_design = on_sheet & ~numbers.isin(["cores", "vcpus", "numa_nodes", "l3_total_mib"])
    by_maker = seen.groupby(model.rows["cpu_maker"])

    def limit(end: str) -> np.ndarray:
        makers = by_maker.agg(end).reindex(rows["cpu_maker"]).to_numpy()
        return np.where(of_design & ~np.isnan(makers), makers, seen.agg(end).to_numpy())

    slack = np.where(on_sheet, _SHEET_SLACK, _MEASURED_SLACK)
    beyond = (terms < limit("min") - slack) | (terms > limit("max") + slack)
    return [list(numbers[row]) for row in beyond]


def _describe(model: Model) -> str:
    groups = inputs.GROUPS | {"maker": ("cpu_maker",)}
    used = [name for name, columns in groups.items() if set(columns) & set(model.columns)]
    scores = [name for name in used if groups[name][0] in inputs.MEASURED]
    return tr(
        "data sheet ({sheet}) and micro-benchmarks ({scores}), fitted to {cpus} public CPUs"
        if scores
        else "data sheet ({sheet}), fitted to {cpus} public CPUs",
        sheet=join(", ", (tr(name) for name in used if name not in scores)),
        scores=join(", ", map(tr, scores)),
        cpus=model.rows["cpu_name"].nunique(),
    )
