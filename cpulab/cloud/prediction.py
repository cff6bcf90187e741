"""A workload's throughput on a machine, with an interval from errors on CPUs that were left out."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from cpulab.cloud import inputs, public
from cpulab.cloud.regression import Model, model_columns, public_model

ModelMaker = Callable[[str, tuple[str, ...]], Model]

# How far outside the public servers' range an input may be before that is extrapolation.
_SHEET_SLACK = np.log(1.05)
_MEASURED_SLACK = np.log(1.25)


def predict(machines: pd.DataFrame, workload: str) -> pd.DataFrame:
    """Predict a workload column of `servers()` for each row, from whichever inputs the row has.

    A row needs a size (`cores` or `vcpus`) and a speed (a clock, or an openssl or stress-ng score).
    One that has less, but names a public type in `server` or `like`, takes that type's inputs.
    No workload column is read. The result has the same index, and these columns:

    value, low, high: the whole machine's throughput, and its 80% interval.
    basis: the inputs used, and any reason for `extrapolated`; or what a null row lacks.
    extrapolated: whether the machine is unlike the public ones, so that even the interval may fail.
    """
    return predict_with(public_model, machines, workload)


def explain(machine: pd.DataFrame | pd.Series, workload: str) -> pd.DataFrame:
    """The arithmetic behind `predict` for one machine: the `factor` column multiplies to its value.

    The first row is the average public server. Each other row is an input that the fit kept: its
    `value`, the public `average`, and `factor` = (value / average) ^ `exponent`. A score of the
    whole machine is taken per core.
    """
    public.check_workload(workload)
    rows, lacks = _prepared(machine)
    if len(rows) != 1:
        raise ValueError(f"explain takes one machine, not {len(rows)}")
    if lacks.item():
        raise ValueError(lacks.item())
    [(model, row)] = _by_model(public_model, rows, workload)
    terms = model.terms_of(row).iloc[0]
    centre = pd.Series(np.average(model.terms, axis=0, weights=model.weights), terms.index)
    fitted = pd.Series(model.fit.exponents, terms.index)
    exponents = fitted + (terms.index == model.size)
    table = pd.DataFrame({"value": np.exp(terms), "average": np.exp(centre), "exponent": exponents})
    table["factor"] = np.exp(exponents * (terms - centre))
    makers = table.index.isin(inputs.MAKERS)
    offset = model.fit.offsets[model.designs.get_indexer(row["microarchitecture"])].item()
    average = {"average public server": np.exp(model.fit.constant + centre @ exponents)}
    named = {"maker": table["factor"][makers].prod(), "microarchitecture": np.exp(offset)}
    parts = [
        pd.DataFrame({"factor": average}),
        table[~makers & (exponents != 0)],
        pd.DataFrame({"factor": named}).query("factor != 1"),
    ]
    return pd.concat(parts)[list(table)].rename_axis("input")


def predict_with(model_for: ModelMaker, machines: pd.DataFrame, workload: str) -> pd.DataFrame:
    """`predict`, by models that may have been fitted to only some of the public servers."""
    public.check_workload(workload)
    rows, lacks = _prepared(machines)
    value, margin = np.full((2, len(rows)), np.nan)
    basis, extrapolated = lacks.to_numpy(object), np.zeros(len(rows), bool)
    for model, alike in _by_model(model_for, rows[lacks == ""], workload):
        value[alike.index] = model.predict(alike)
        used = _describe(model)
        for row, outside in zip(alike.itertuples(), _outside(model, alike), strict=True):
            novelty, reasons = _novelty(model, row, outside)
            margin[row.Index], extrapolated[row.Index] = model.margins[novelty], bool(reasons)
            notes = [f"extrapolated: {reason}" for reason in reasons[:1]] + reasons[1:]
            basis[row.Index] = "; ".join(filter(None, [used, *notes, row.note]))
    result = {"value": value, "low": value / np.exp(margin), "high": value * np.exp(margin)}
    index = machines.index if isinstance(machines, pd.DataFrame) else [machines.name]
    frame = pd.DataFrame(result | {"basis": basis, "extrapolated": extrapolated}, index)
    return frame.astype({"basis": "str"})


def _prepared(machines: pd.DataFrame | pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """The checked inputs of each row, and why it cannot be predicted ("" if it can)."""
    if isinstance(machines, pd.Series):
        machines = machines.to_frame().T
    if not isinstance(machines, pd.DataFrame):
        raise TypeError(
            f"machines must be a DataFrame with a row for each, not a {type(machines).__name__}; "
            "for public types, pass cloud.servers([...])"
        )
    machines = inputs.respelt(machines)
    rows = inputs.checked(machines)
    types = machines.reindex(columns=["like", "server"]).astype("str").reset_index(drop=True)
    types = types["like"].fillna(types["server"])[inputs.lacking(rows) != ""].dropna()
    known = types[types.map(public.is_type).astype(bool)]
    if len(known):
        given = machines.reset_index(drop=True).loc[known.index]
        rows.loc[known.index] = inputs.checked(inputs.like(given, known)).set_axis(known.index)
    lacks = inputs.lacking(rows)
    lacks = lacks.where(lacks == "", "too little to go on: it lacks " + lacks)
    for row, name in types.drop(known.index).items():
        lacks[row] += f", and {public.no_such_type(name)}"
    return rows, lacks


def _by_model(
    model_for: ModelMaker, rows: pd.DataFrame, workload: str
) -> Iterator[tuple[Model, pd.DataFrame]]:
    """The rows that have the same inputs, with the model of those inputs."""
    has = rows[[*inputs.NUMBERS, "cpu_maker"]].notna()
    for _, same in has.groupby([row.tobytes() for row in has.to_numpy()]):
        yield model_for(workload, model_columns(has.columns[same.iloc[0]])), rows.loc[same.index]


def _novelty(model: Model, row: Any, outside: list[str]) -> tuple[str, list[str]]:
    """What is new about a machine, which decides its interval, and how it extrapolates."""
    reasons = [f"{column} is outside the public range" for column in outside[:3]]
    if row.shared_cpu:
        reasons.insert(0, "its vCPUs are shared, and may be throttled")
    if pd.notna(row.foreign):
        return "maker", [f"no public CPU is of the family of {row.foreign}", *reasons]
    if pd.notna(row.microarchitecture) and row.microarchitecture not in model.designs:
        reason = f"no public server with these figures is a {row.microarchitecture}"
        return "microarchitecture", [reason, *reasons]
    if reasons:
        return "microarchitecture", reasons
    return "unknown" if pd.isna(row.microarchitecture) else "cpu", []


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
    def kinds(columns: Iterable[str]) -> list[str]:
        had = set(columns) & set(model.columns)
        return [kind for kind, members in inputs.KINDS.items() if had & set(members)]

    sheet = kinds(inputs.SHEET) + ["maker"] * ("cpu_maker" in model.columns)
    scores = ", ".join(kinds(inputs.MEASURED))
    measured = f" and micro-benchmarks ({scores})" if scores else ""
    cpus = model.rows["cpu_name"].nunique()
    return f"data sheet ({', '.join(sheet)}){measured}, fitted to {cpus} public CPUs"
