"""From a user's frame of machines to the checked inputs of a prediction."""

import re
from functools import cache

import numpy as np
import pandas as pd

from cpulab.cloud import public
from cpulab.cloud.names import Identity, identify, model_key
from cpulab.text import tr
from cpulab_parsers import LogError

STRESSORS = ("cpu", "branch", "hash", "qsort", "matrix", "memcpy", "malloc", "switch", "pipe")
ALGORITHMS = ("sha256", "sha512", "blake2b", "aes256cbc", "sm4")

# Every numeric input, under the name that a prediction's `basis` gives its group.
GROUPS = {
    "size": ("cores", "vcpus", "threads_per_core", "numa_nodes"),
    "clock": ("clock_ghz",),
    "labelled clock": ("nominal_ghz",),
    "caches": ("l1d_kib", "l2_kib", "l3_mib", "l3_total_mib"),
    "memory latency": ("mem_latency_ns",),
    "memory bandwidth": ("mem_read_gbs",),
    "openssl": tuple(f"openssl_{name}_mbs" for name in ALGORITHMS),
    "stress-ng div16": ("div16_1", "div16_all"),
    "stress-ng": tuple(f"sng_{name}_{workers}" for workers in ("1", "all") for name in STRESSORS),
}
NUMBERS = tuple(column for columns in GROUPS.values() for column in columns)
SHEET = (*GROUPS["size"], *GROUPS["clock"], *GROUPS["labelled clock"], *GROUPS["caches"])
MEASURED = tuple(column for column in NUMBERS if column not in SHEET)
WHOLE_MACHINE = tuple(column for column in MEASURED if column.endswith(("_all", "_mbs", "_gbs")))
NAMES = ("cpu_name", "cpu_maker", "microarchitecture")
VERSIONS = {"sng_version": GROUPS["stress-ng"], "div16_version": GROUPS["stress-ng div16"]}
INPUTS = (*NUMBERS, *NAMES, *VERSIONS, "shared_cpu")
MAKERS = ("Intel", "AMD", "Arm")

_SPEEDS = [*GROUPS["clock"], *GROUPS["labelled clock"], *MEASURED[2:]]
_TEXTS = [*NAMES, "vendor", *VERSIONS, "like", "server"]
_MAX_GHZ = 10
_BLANK = r"(?i)\s*(|-|–|—|\?|n/?a|none|unknown)\s*"
_LACKS = {  # by whether a row has a size, and whether it has a speed
    (False, False): "it lacks a size (cores or vcpus) and a speed (clock_ghz or nominal_ghz)",
    (False, True): "it lacks a size (cores or vcpus)",
    (True, False): "it lacks a speed (clock_ghz, nominal_ghz, or an openssl or stress-ng score)",
    (True, True): "",
}


def prepare(machines: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """The checked inputs of each machine, with the fields of its `Identity` and these columns.

    `cpu` is its `model_key`. `problem` says why it cannot be predicted, and is "" if it can.
    `note` tells of scores that were dropped, or of a clock that was filled in.
    """
    if isinstance(machines, pd.Series):
        machines = machines.to_frame().T
    if not isinstance(machines, pd.DataFrame):
        raise TypeError("machines must be a DataFrame; for public types, pass cloud.servers([...])")
    rows = _checked(machines)
    types = rows["type"][_lacks(rows) != ""].dropna()
    known = types[types.map(public.is_type).astype(bool)]
    if len(known):
        of_types = _checked(public.servers(known)).set_axis(known.index)
        rows.update(filled_from(rows.loc[known.index], of_types))
    no_speed = rows[_SPEEDS].isna().all(axis=1)
    clocks = public.servers().groupby("cpu_name")["clock_ghz"].median()
    for row, cpu in rows.loc[no_speed, "public_cpu"].dropna().items():
        note = tr("the clock is that of the public servers with the {cpu}", cpu=cpu)
        rows.loc[row, ["clock_ghz", "note"]] = clocks[cpu], note
    rows["problem"] = _lacks(rows)
    for row, name in types.drop(known.index).loc[rows["problem"] != ""].items():
        rows.loc[row, "problem"] = public.no_such_type(name)
    return rows.set_axis(machines.index)


def filled_from(rows: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """The rows, with each one's gaps filled from another machine, scaled to the row's own size."""
    threads = rows["threads_per_core"].fillna(others["threads_per_core"])
    cores = rows["cores"].fillna(rows["vcpus"] / threads).fillna(others["cores"])
    scaled = others[list(WHOLE_MACHINE)].mul(cores / others["cores"], axis=0)
    return rows.fillna(others.assign(**scaled, cores=cores, vcpus=cores * threads))


@cache
def is_public_version(version: str, column: str) -> bool:
    """Whether a public server ran this version. stress-ng's 0.20.01 is also written 0.20.1."""
    return _version_parts(version) in map(_version_parts, set(public.servers()[column].dropna()))


def _checked(machines: pd.DataFrame) -> pd.DataFrame:
    """The inputs that the frame itself gives, on an index that counts from 0."""
    headings = pd.Index([re.sub(r"\W+", "_", str(name).casefold()).strip("_") for name in machines])
    is_read = headings.isin(columns := [*NUMBERS, *_TEXTS, "shared_cpu"])
    if repeated := list(headings[is_read & headings.duplicated()]):
        raise ValueError(f"there are two columns called {repeated[0]!r}")
    given = machines.set_axis(headings, axis=1).loc[:, is_read].reindex(columns=columns)
    filled = [column for column in given.columns[given.count() > 0] if column in NUMBERS]
    rows = pd.DataFrame({column: _positive(given[column]) for column in filled}, range(len(given)))
    rows = rows.reindex(columns=NUMBERS)
    _complete_size(rows, machines.index)
    text = given[_TEXTS].astype("str").reset_index(drop=True)
    text = text.apply(lambda column: column.str.strip()).replace("", np.nan).astype("str")
    known = [identify(*names) for names in text[[*NAMES, "vendor"]].fillna("").to_numpy()]
    rows = rows.join(pd.DataFrame(known, columns=Identity._fields).astype("str")).assign(
        cpu=text["cpu_name"].map(model_key).astype("str"),
        type=text["like"].fillna(text["server"]),
        shared_cpu=pd.to_numeric(given["shared_cpu"], errors="coerce").to_numpy(float),
        note=pd.Series("", rows.index, dtype=object),
    )
    for column, scores in VERSIONS.items():
        for row, version in text.loc[rows[list(scores)].any(axis=1), column].dropna().items():
            if not is_public_version(version, column):
                rows.loc[row, list(scores)] = np.nan
                note = "not used: stress-ng {version}, which no public server ran"
                rows.loc[row, "note"] = tr(note, version=version)
    return rows


def _lacks(rows: pd.DataFrame) -> pd.Series:
    has = zip(rows[["cores", "vcpus"]].any(axis=1), rows[_SPEEDS].any(axis=1), strict=True)
    return pd.Series([tr(_LACKS[pair]) for pair in has], rows.index, dtype=object)


def _version_parts(version: object) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", str(version))[:3]]


def _positive(column: pd.Series) -> np.ndarray:
    """A column's numbers. Text may end with the column's unit, as in "2.5 GHz"."""
    name, cells = str(column.name), column.infer_objects()
    if not pd.api.types.is_numeric_dtype(cells):
        text = column.astype("str").str.replace(rf"(?i){name.split('_')[-1]}\s*$", "", regex=True)
        cells = text.mask(text.str.fullmatch(_BLANK)).str.strip()
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    is_clock = name.endswith("_ghz")
    is_sound = (numbers > 0) & (numbers < (_MAX_GHZ if is_clock else np.inf))
    for position in np.flatnonzero(~is_sound & pd.notna(cells.to_numpy())):
        [(row, value)] = column.iloc[[position]].items()
        wanted = "a clock in GHz, such as 2.5" if is_clock else "a number above 0"
        raise LogError(f"row {row!r}: {name} must be {wanted}, not {value!r}")
    return numbers


def _complete_size(rows: pd.DataFrame, labels: pd.Index) -> None:
    """Any two of cores, vcpus and threads_per_core give the third."""
    for row in np.flatnonzero(rows["vcpus"] < rows["cores"]):
        cores, vcpus = rows.loc[row, ["cores", "vcpus"]]
        raise LogError(f"row {labels[row]!r}: {cores:g} cores cannot have only {vcpus:g} vcpus")
    rows["cores"] = rows["cores"].fillna(rows["vcpus"] / rows["threads_per_core"])
    rows["threads_per_core"] = (rows["vcpus"] / rows["cores"]).fillna(rows["threads_per_core"])
    rows["vcpus"] = rows["cores"].mul(rows["threads_per_core"]).fillna(rows["vcpus"])
