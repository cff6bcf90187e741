"""From a user's frame of machines to the checked inputs of a prediction."""

import re
from functools import cache

import numpy as np
import pandas as pd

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


def checked(machines: pd.DataFrame) -> pd.DataFrame:
    """The input columns, in the public table's spelling, on an index that counts from 0.

    `foreign` is added: the name or maker of a CPU from outside the public families, else null.
    `ignored` names scores that were dropped because their tool's version is not a public one.
    """
    if repeated := list(machines.columns[machines.columns.duplicated()]):
        raise ValueError(f"there are two columns called {repeated[0]!r}")
    given = machines.reindex(columns=[*INPUTS, "vendor"])
    rows = pd.DataFrame({column: _positive(given[column]) for column in NUMBERS})
    _complete_size(rows, machines.index)
    text = given[[*NAMES, *VERSIONS, "vendor"]].astype("str").reset_index(drop=True)
    text = text.apply(lambda column: column.str.strip()).replace("", np.nan).astype("str")
    known = [_identify(*names) for names in text[[*NAMES, "vendor"]].fillna("").to_numpy()]
    identity = pd.DataFrame(known, columns=["cpu_maker", "microarchitecture", "foreign"])
    rows = rows.join(identity.astype("str")).assign(
        shared_cpu=pd.to_numeric(given["shared_cpu"], errors="coerce").isin([1]).to_numpy(),
        ignored="",
    )
    for column, scores in VERSIONS.items():
        unlike = text[column].notna() & ~text[column].map(_digits).isin(public_versions(column))
        unlike &= rows[list(scores)].notna().any(axis=1)
        rows.loc[unlike, list(scores)] = np.nan
        rows.loc[unlike, "ignored"] = "stress-ng " + text.loc[unlike, column]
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
    return _digits(version) in public_versions(column)


@cache
def public_versions(column: str) -> frozenset[str]:
    return frozenset(map(_digits, servers()[column].dropna().unique()))


def _digits(version: object) -> str:
    """A version without its leading zeros: stress-ng's 0.20.01 is also written 0.20.1."""
    return ".".join(str(int(part)) for part in re.findall(r"\d+", str(version))[:3])


def _positive(column: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    doubtful = column[~(np.isfinite(numbers) & (numbers > 0))].dropna()
    for row, value in doubtful.items():
        if str(value).strip():
            raise ValueError(f"row {row!r}: {column.name} must be a number above 0, not {value!r}")
    return numbers


def _complete_size(rows: pd.DataFrame, labels: pd.Index) -> None:
    """Any two of cores, vcpus and threads_per_core give the third."""
    for row in np.flatnonzero(rows["vcpus"] < rows["cores"]):
        cores, vcpus = rows.loc[row, ["cores", "vcpus"]]
        raise ValueError(f"row {labels[row]!r}: {cores:g} cores cannot have only {vcpus:g} vcpus")
    rows["cores"] = rows["cores"].fillna(rows["vcpus"] / rows["threads_per_core"])
    rows["threads_per_core"] = rows["threads_per_core"].fillna(rows["vcpus"] / rows["cores"])


@cache
def _identify(name: str, maker: str, design: str, vendor: str) -> tuple[str | None, ...]:
    """The maker and microarchitecture as the public table spells them, and what is foreign."""
    cpus, designs, clouds = _public_names()
    if _key(name) in cpus:
        return (*cpus[_key(name)], None)
    if not maker and _key(vendor) not in clouds and not _maker_in(name):
        maker = vendor  # a machines.csv calls the CPU's maker its vendor
    stated = _maker_in(maker) or ("Arm" if _key(maker).startswith(("arm", "aarch")) else None)
    design_maker, spelled = designs.get(_key(design), (None, design or None))
    if re.search(r"[^\W\d]{4}|[^\x00-\x7f]{2}", name) and not _maker_in(name):
        return stated, None, name
    if maker and not stated:
        return None, None, maker
    return stated or _maker_in(name) or design_maker, spelled, None


def _maker_in(text: str) -> str | None:
    """The maker of the public CPUs that share a word with this text, such as Xeon or Graviton."""
    words = set(
        re.findall(r"[a-z]+", text.casefold().replace("genuine", "").replace("authentic", ""))
    )
    return next((maker for word, maker in _family_words().items() if word in words), None)


@cache
def _family_words() -> dict[str, str]:
    named = servers().drop_duplicates("cpu_name")
    return {
        word: cpu.cpu_maker
        for cpu in named.itertuples()
        for word in re.findall(r"[a-z]{3,}", f"{cpu.cpu_name} {cpu.microarchitecture}".casefold())
        if word not in ("unnamed", "ghz", "client")
    }


@cache
def _public_names() -> tuple[dict[str, tuple[str, str]], dict[str, tuple[str, str]], set[str]]:
    """Maker and microarchitecture by CPU name and by microarchitecture; and the clouds."""
    public = servers()
    named = public.drop_duplicates("cpu_name")[list(NAMES)].to_numpy()
    cpus = {_key(name): (maker, design) for name, maker, design in named}
    designs = {_key(design): (maker, design) for maker, design in cpus.values()}
    return cpus, designs | {"zen1": designs["zen"]}, set(public["vendor"])


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
