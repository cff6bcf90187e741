"""The study's machines, as its figures name and colour them."""

import copy
from functools import lru_cache

import pandas as pd

import cpulab
from cpulab import plots
from cpulab.data.dataset import Dataset
from cpulab.files.bundled import bundled

# Blues are Intel's, greens AMD's and oranges Hygon's. Colours are Okabe and Ito's and Paul Tol's.
_LOOKS = {
    "intel-8269cy": ("Xeon 8269CY", "#0072B2"),
    "intel-8163": ("Xeon 8163", "#56B4E9"),
    "intel-e5-2682v4": ("Xeon E5-2682 v4", "#332288"),
    "amd-7h12": ("EPYC 7H12", "#009E73"),
    "hygon-7280": ("Hygon 7280", "#D55E00"),
    "hygon-5280": ("Hygon 5280", "#E69F00"),
    "kunpeng-920": ("Kunpeng 920", "#CC79A7"),
    "phytium-ft2500": ("Phytium FT2500", "#882255"),
    "yitian-710": ("Yitian 710", "#44AA99"),
    "sunway-3231": ("Sunway 3231", "#999933"),
    "loongson-3a5000": ("Loongson 3A5000", "#DDAA33"),
    "amd-ryzen3-1200": ("Ryzen 3 1200", "#117733"),
    "amd-ryzen3-3100": ("Ryzen 3 3100", "#88BB77"),
    "intel-i3-9100f": ("Core i3-9100F", "#6699CC"),
    "intel-4114": ("Xeon 4114", "#4477AA"),
    "intel-8263": ("Xeon “8263”", "#004488"),
    "intel-unspecified": ("Intel, model not stated", "#77AADD"),
    "hygon-7165": ("Hygon 7165", "#EE8866"),
    "taishan-64-core": ("TaiShan ARM server", "#AA4499"),
    "phytium-ft2000": ("Phytium FT-2000+", "#CC6677"),
    "sunway-1621": ("Sunway 1621", "#666633"),
}


def load() -> Dataset:
    """`cpulab.load()`, with short names and a colour for each machine, which plots then use."""
    changed = tuple(path.stat().st_mtime_ns for path in bundled("data/raw").rglob("*"))
    data = copy.deepcopy(_parsed(changed))
    looks = pd.DataFrame(_LOOKS.values(), index=list(_LOOKS), columns=["display_name", "color"])
    data.machines.update(looks)
    data.machines["color"] = looks["color"]
    plots.use_machines(data.machines)
    return data


@lru_cache(maxsize=1)
def _parsed(_changed: tuple[int, ...]) -> Dataset:
    """Parsed once, and again when a file changes. Forked notebooks inherit the result."""
    return cpulab.load()


def in_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort rows by vendor, the same way in every table; a machine's rows keep their order."""
    position = {machine: rank for rank, machine in enumerate(_LOOKS)}
    return frame.sort_values(
        "machine", key=lambda ids: ids.astype(str).map(position), kind="stable"
    )
