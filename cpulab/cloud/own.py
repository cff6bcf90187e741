"""A user's own machines in the terms of the public table: their data sheets and their scores."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from cpulab.cloud import inputs, names
from cpulab.data.dataset import Dataset
from cpulab.results import Repeats, Result, Setup, choose
from cpulab.results.groups import grouped

_ALGORITHMS = {
    "openssl sha256": "sha256",
    "openssl sha512": "sha512",
    "openssl blake2b512": "blake2b",
    "openssl aes-256-cbc": "aes256cbc",
    "openssl sm4-cbc": "sm4",
}
_BLOCK_BYTES = 16384
_WITHOUT_SM4_INSTRUCTIONS = ("1.", "3.0.")  # the public servers' OpenSSL uses them where they exist


def public_tests(repeats: Iterable[Repeats]) -> dict[Setup, dict[str, Repeats]]:
    """Each set-up's runs of a test that the public servers ran, by the public column's name."""
    found: dict[Setup, dict[str, Repeats]] = {}
    pairs = ((column, one) for one in repeats for column in _columns(one.first))
    for (setup, column), own in grouped(pairs, lambda pair: (pair[1].setup, pair[0])).items():
        options = [one for _, one in own]
        alike = [one for one in options if is_comparable(column, one)]
        found.setdefault(setup, {})[column] = choose(alike or options).repeats
    return found


def is_comparable(column: str, repeats: Repeats) -> bool:
    """Whether this version of the tool counts as the public servers' version did."""
    version = repeats.first.version
    for version_column, scores in inputs.VERSIONS.items():
        if column in scores:
            return inputs.same_version(version, version_column)
    return column != "openssl_sm4_mbs" or not (version or "1.").startswith(
        _WITHOUT_SM4_INSTRUCTIONS
    )


def score(column: str, repeats: Repeats) -> float:
    """The median in the public column's unit. openssl prints kB/s, and the table has MB/s."""
    return repeats.median / 1000 if column in inputs.KINDS["openssl"] else repeats.median


def stated(data: Dataset) -> pd.DataFrame:
    """What machines.csv says of each machine. A label that names a CPU stands for `cpu_name`."""
    rows = data.declared.reindex(columns=[*inputs.INPUTS, "like", "vendor"]).astype(object)
    labels = pd.Series(data.names, dtype=object)
    named = labels[labels.map(names.names_a_cpu).astype(bool)]
    rows["cpu_name"] = rows["cpu_name"].where(rows["cpu_name"].notna(), named)
    return rows


def sheets(data: Dataset, setups: Iterable[Setup]) -> pd.DataFrame:
    """A row for each set-up, by machine: machines.csv, with what its listings add or correct."""
    setups, given = list(setups), stated(data)
    listings = data["lscpu"].groupby("machine", observed=True).first().to_dict("index")
    typed = data.machines.reindex(columns=["cpu_name"])["cpu_name"].dropna()
    rows = []
    for setup in setups:
        listing = _filled(listings.get(setup.machine, {}))
        row = _clocks(listing) | _filled(given.loc[setup.machine].to_dict())
        listed = listing.get("model_name")
        beats_label = listed and (names.has_model(listed) or "cpu_name" not in row)
        if beats_label and setup.machine not in typed:
            row["cpu_name"] = listed
        rows.append(row | _shape(data, setup))
    return pd.DataFrame(rows, [setup.machine for setup in setups], given.columns)


def _columns(result: Result) -> Iterator[str]:
    work, placement = result.work, result.placement
    settings = {one.name: one.value for one in work.settings if one.name != "version"}
    if result.exclusion_reason:
        return
    if work.benchmark in _ALGORITHMS:
        if placement.whole_machine and settings == {"block": _BLOCK_BYTES}:
            yield f"openssl_{_ALGORITHMS[work.benchmark]}_mbs"
        return
    tool, _, stressor = work.benchmark.partition(" ")
    is_division = stressor == "cpu" and settings == {"cpu-method": "div16"}
    if tool == "stress-ng" and (is_division or (stressor in inputs.STRESSORS and not settings)):
        test = "div16" if is_division else f"sng_{stressor}"
        if placement.threads == 1:
            yield f"{test}_1"
        if placement.whole_machine:
            yield f"{test}_all"


def _clocks(listing: dict[str, Any]) -> dict[str, float]:
    """Outside a virtual machine, lscpu's current clock may be that of an idle core."""
    if label := re.search(r"@ *(\d\.\d+) *GHz", listing.get("model_name", "")):
        return {"nominal_ghz": float(label[1])}
    if listing.get("max_mhz"):
        return {"clock_ghz": listing["max_mhz"] / 1000}
    is_steady = "hypervisor" in listing and listing.get("mhz")
    return {"nominal_ghz": listing["mhz"] / 1000} if is_steady else {}


def _shape(data: Dataset, setup: Setup) -> dict[str, float]:
    topology = data.topology(*setup)
    if topology is None:
        return {}
    l3_kib = None if topology.l3_is_upper_bound else topology.cache_kib.get("L3")
    shape = {
        "cores": topology.cores,
        "vcpus": topology.logical_cpus,
        "threads_per_core": topology.threads_per_core,
        "l1d_kib": topology.cache_kib.get("L1"),
        "l2_kib": topology.cache_kib.get("L2"),
        "l3_mib": l3_kib and l3_kib / 1024,
    }
    return {column: value for column, value in shape.items() if value}


def _filled(row: dict[Any, Any]) -> dict[str, Any]:
    return {column: value for column, value in row.items() if pd.notna(value)}
