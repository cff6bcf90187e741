"""From a user's frame of machines to the checked inputs of a prediction."""

import re
from functools import cache

import numpy as np
import pandas as pd

from cpulab.cloud.names import Identity, identify, public_cpu
from cpulab.cloud.public import servers

STRESSORS = ("cpu", "branch", "hash", "qsort", "matrix", "memcpy", "malloc", "switch", "pipe")
ALGORITHMS = ("sha256", "sha512", "blake2b", "aes256cbc", "sm4")

# Every numeric input, under the name that a prediction's `basis` gives its kind.
KINDS = {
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
NUMBERS = tuple(column for columns in KINDS.values() for column in columns)
SHEET = (*KINDS["size"], *KINDS["clock"], *KINDS["labelled clock"], *KINDS["caches"])
MEASURED = tuple(column for column in NUMBERS if column not in SHEET)
WHOLE_MACHINE = tuple(column for column in MEASURED if column.endswith(("_all", "_mbs", "_gbs")))
NAMES = ("cpu_name", "cpu_maker", "microarchitecture")
VERSIONS = {"sng_version": KINDS["stress-ng"], "div16_version": KINDS["stress-ng div16"]}
INPUTS = (*NUMBERS, *NAMES, *VERSIONS, "shared_cpu")
MAKERS = ("Intel", "AMD", "Arm")

_SPEEDS = (*KINDS["clock"], *KINDS["labelled clock"], *MEASURED[2:])
_MAX_GHZ = 10
_BLANK = r"(?i)\s*(|-|–|—|\?|n/?a|none|unknown)\s*"


def respelt(machines: pd.DataFrame) -> pd.DataFrame:
    """The frame with headings such as `Clock (GHz)` written as the public table's are."""
    headings = pd.Index([re.sub(r"\W+", "_", str(name).casefold()).strip("_") for name in machines])
    is_read = headings.isin([*INPUTS, "vendor", "like", "server"])
    if repeated := list(headings[is_read & headings.duplicated()]):
        raise ValueError(f"there are two columns called {repeated[0]!r}")
    return machines.set_axis(headings, axis=1).loc[:, is_read]


def checked(machines: pd.DataFrame) -> pd.DataFrame:
    """The input columns, in the public table's spelling, on an index that counts from 0.

    `foreign` is added: the name or maker of a CPU from outside the public families, else null.
    `note` tells of scores that were dropped, or of a clock that was filled in.
    """
    given = machines.reindex(columns=[*INPUTS, "vendor"])
    rows = pd.DataFrame({column: _positive(given[column]) for column in NUMBERS})
    _complete_size(rows, machines.index)
    text = given[[*NAMES, *VERSIONS, "vendor"]].astype("str").reset_index(drop=True)
    text = text.apply(lambda column: column.str.strip()).replace("", np.nan).astype("str")
    known = [identify(*names) for names in text[[*NAMES, "vendor"]].fillna("").to_numpy()]
    rows = rows.join(pd.DataFrame(known, columns=Identity._fields).astype("str")).assign(
        shared_cpu=pd.to_numeric(given["shared_cpu"], errors="coerce").isin([1]).to_numpy(),
        note="",
    )
    for column, scores in VERSIONS.items():
        unlike = text[column].notna() & ~text[column].map(_digits).isin(_public_versions(column))
        unlike &= rows[list(scores)].notna().any(axis=1)
        rows.loc[unlike, list(scores)] = np.nan
        versions = text.loc[unlike, column]
        rows.loc[unlike, "note"] = (
            "not used: stress-ng " + versions + ", which no public server ran"
        )
    no_speed = rows[list(_SPEEDS)].isna().all(axis=1)
    for row, cpu in text.loc[no_speed, "cpu_name"].map(public_cpu).dropna().items():
        rows.loc[row, "clock_ghz"] = _public_clocks()[cpu]
        rows.loc[row, "note"] = f"the clock is that of the public servers with the {cpu}"
    return rows


def like(machines: pd.DataFrame, types: pd.Series) -> pd.DataFrame:
    """Each machine's inputs, with the gaps filled from the public type that `types` names for it.

    Where the machine has another size than the type, the type's whole-machine scores are scaled.
    """
    theirs = servers(types)[list(INPUTS)].set_axis(machines.index)
    own = machines.reindex(columns=INPUTS)
    own[list(NUMBERS)] = np.column_stack([_positive(own[column]) for column in NUMBERS])
    threads = own["threads_per_core"].fillna(own["vcpus"] / own["cores"])
    threads = threads.fillna(theirs["threads_per_core"])
    cores = own["cores"].fillna(own["vcpus"] / threads).fillna(theirs["cores"])
    theirs[list(WHOLE_MACHINE)] = theirs[list(WHOLE_MACHINE)].mul(cores / theirs["cores"], axis=0)
    theirs = theirs.assign(cores=cores, threads_per_core=threads, vcpus=cores * threads)
    return own.astype(object).where(own.notna(), theirs).infer_objects()


def lacking(rows: pd.DataFrame) -> pd.Series:
    """For each checked row, what it must have before it can be predicted; "" if nothing."""
    size = np.where(rows[["cores", "vcpus"]].isna().all(axis=1), "a size (cores or vcpus)", "")
    speed = np.where(
        rows[list(_SPEEDS)].isna().all(axis=1),
        "a speed (clock_ghz, nominal_ghz, or an openssl or stress-ng score)",
        "",
    )
    needs = [" and ".join(filter(None, both)) for both in zip(size, speed, strict=True)]
    return pd.Series(needs, rows.index, dtype="str")


def same_version(version: object, column: str) -> bool:
    """Whether public scores under this version column were made by this version."""
    return _digits(version) in _public_versions(column)


@cache
def _public_versions(column: str) -> frozenset[str]:
    return frozenset(map(_digits, servers()[column].dropna().unique()))


@cache
def _public_clocks() -> pd.Series:
    return servers().groupby("cpu_name")["clock_ghz"].median()


def _digits(version: object) -> str:
    """A version without its leading zeros: stress-ng's 0.20.01 is also written 0.20.1."""
    return ".".join(str(int(part)) for part in re.findall(r"\d+", str(version))[:3])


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
        raise ValueError(f"row {row!r}: {name} must be {wanted}, not {value!r}")
    return numbers


def _complete_size(rows: pd.DataFrame, labels: pd.Index) -> None:
    """Any two of cores, vcpus and threads_per_core give the third."""
    for row in np.flatnonzero(rows["vcpus"] < rows["cores"]):
        cores, vcpus = rows.loc[row, ["cores", "vcpus"]]
        raise ValueError(f"row {labels[row]!r}: {cores:g} cores cannot have only {vcpus:g} vcpus")
    rows["cores"] = rows["cores"].fillna(rows["vcpus"] / rows["threads_per_core"])
    rows["threads_per_core"] = (rows["vcpus"] / rows["cores"]).fillna(rows["threads_per_core"])
