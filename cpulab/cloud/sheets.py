"""A user's own machines in the terms of the public table: their data sheets and their scores."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from cpulab.cloud import inputs, names
from cpulab.data.dataset import Dataset
from cpulab.data.topology import Topology
from cpulab.results import Repeats, Result, Setup, choose, grouped

Tests = dict[Setup, dict[str, Repeats]]

_ALGORITHMS = {
    "openssl sha256": "sha256",
    "openssl sha512": "sha512",
    "openssl blake2b512": "blake2b",
    "openssl aes-256-cbc": "aes256cbc",
    "openssl sm4-cbc": "sm4",
}
_BLOCK_BYTES = 16384
_WITHOUT_SM4_INSTRUCTIONS = ("1.", "3.0.")  # the public servers' OpenSSL uses them where they exist


def public_tests(repeats: Iterable[Repeats]) -> Tests:
    """Each set-up's runs of a test that the public servers ran, by the public column's name."""
    tests: Tests = {}
    pairs = ((column, runs) for runs in repeats for column in _columns(runs.first))
    for (setup, column), of_test in grouped(pairs, lambda pair: (pair[1].setup, pair[0])).items():
        options = [runs for _, runs in of_test]
        alike = [runs for runs in options if score(column, runs)]
        tests.setdefault(setup, {})[column] = choose(alike or options).repeats
    return tests


def score(column: str, repeats: Repeats) -> float | None:
    """The median in the column's unit; None if this version of the tool counts differently."""
    version = repeats.first.version or "1."
    if column in inputs.GROUPS["openssl"]:  # it prints kB/s, and the table has MB/s
        is_unlike = "sm4" in column and version.startswith(_WITHOUT_SM4_INSTRUCTIONS)
        return None if is_unlike else repeats.median / 1000
    is_alike = inputs.is_public_version(version, f"{column.split('_')[0]}_version")
    return repeats.median if is_alike else None


def stated(data: Dataset) -> pd.DataFrame:
    """What machines.csv says of each machine. A label that names a CPU stands for `cpu_name`."""
    rows = data.declared.reindex(columns=[*inputs.INPUTS, "like", "vendor"]).astype(object)
    labels = pd.Series(data.names, dtype=object)
    named = labels[labels.map(names.names_a_cpu).astype(bool)]
    rows["cpu_name"] = rows["cpu_name"].where(rows["cpu_name"].notna(), named)
    return rows


def logged(data: Dataset, setups: Sequence[Setup], tests: Tests) -> pd.DataFrame:
    """A row for each set-up, by machine: machines.csv, with what its logs add or correct."""
    given = stated(data)
    typed = data.declared.reindex(columns=["cpu_name"])["cpu_name"].notna()
    rows = []
    for setup in setups:
        row = given.loc[setup.machine].dropna().to_dict()
        if topology := data.topology(*setup):
            row = _clock(topology) | row | _shape(topology)
            beats_label = names.model_key(topology.model_name) and not typed[setup.machine]
            if beats_label or "cpu_name" not in row:
                row["cpu_name"] = topology.model_name
        scores = {column: score(column, runs) for column, runs in tests.get(setup, {}).items()}
        rows.append(row | {column: value for column, value in scores.items() if value})
    return pd.DataFrame(rows, [setup.machine for setup in setups], given.columns)


def _columns(result: Result) -> Iterator[str]:
    work, placement = result.work, result.placement
    settings = {s.name: s.value for s in work.settings if s.name != "version"}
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


def _clock(topology: Topology) -> dict[str, float]:
    """The clock that lscpu shows, if any.

    On x86 its maximum is one core's turbo. Outside a virtual machine, its current clock may be
    that of an idle core.
    """
    if topology.max_mhz and topology.architecture == "aarch64":
        return {"clock_ghz": topology.max_mhz / 1000}
    steady = topology.hypervisor and topology.mhz and round(topology.mhz / 1000, 2)
    return {"nominal_ghz": nominal} if (nominal := topology.nominal_ghz or steady) else {}


def _shape(topology: Topology) -> dict[str, float]:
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
