"""What the study's machines are: cores, clocks and caches."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study.machines import in_order

_CAPITALS = ("BogoMIPS", "L3", "NUMA", "CPUs", "PCIe", "RAS", "SPI", "UART", "GPIO", "LPC", "I2C")
_WORDS = {"isa": "Instruction set", "l1d": "L1 data", "l1i": "L1 instruction", "lmu": "(LMU)"}
_WORDS |= {word.lower(): word for word in _CAPITALS}


def servers(data: Dataset) -> pd.DataFrame:
    """The `Topology` of each machine that has an lscpu listing, and the highest clock seen."""
    mhz = data["lscpu"].astype({"machine": "str", "mhz": float}).groupby("machine")["mhz"].max()
    rows = pd.DataFrame([vars(data.topology(machine)) for machine in mhz.index], mhz.index)
    return in_order(rows.assign(seen_ghz=mhz / 1000))


def clocks(data: Dataset) -> pd.DataFrame:
    """Each machine's GHz: as `lscpu` showed it (else the label's), and on its `label`."""
    label, seen = data.machines["nominal_ghz"], servers(data)["mhz"] / 1000
    return label.to_frame("label").assign(lscpu=seen.combine_first(label))


def issue_widths(data: Dataset) -> pd.Series:
    """Each machine's issue width. The articles give one CPU's, which its vendor's others share.

    Of the Xeon's two widths this is the smaller, which fits better.
    """
    ideal = data.published["ideal-single-core"].set_index("machine")["peak_ipc"]
    widths = ideal.reindex(data.machines.index).fillna(data.machines["issue_width"])
    return widths.groupby(data.machines["vendor"]).transform("first")


def caches(data: Dataset) -> pd.DataFrame:
    """Each server's caches in KiB: one L3 (`one_l3`), and a core's share of `L1`, `L2` and `L3`.

    lscpu does not say how many cores share a cache. The L3 of a machine is the most that any of its
    listings shows, which says nothing in a virtual machine.
    """
    rows, lscpu = servers(data), data["lscpu"].dropna(subset="l3_kib").astype({"machine": "str"})
    single = pd.DataFrame(list(rows["cache_kib"]), rows.index)
    listed = map(data.topology, lscpu["machine"], lscpu["config"], lscpu["source"])
    lscpu["total"] = [shown and shown.cache_kib["L3"] * shown.last_level_caches for shown in listed]
    total_l3 = lscpu.groupby("machine")["total"].max().where(rows["hypervisor"].isna())
    shares = single.assign(L3=total_l3 / rows["cores"], one_l3=single["L3"])
    # Two facts that only the articles' other sources give.
    sheet = data.published["ft2000-vs-ft2500-spec"].query("machine == 'phytium-ft2500'")
    sheet = sheet.set_index("feature")["value_min"]
    shares.loc["phytium-ft2500", "L2"] = 1024 * sheet["l2_total"] / sheet["cores"]
    lstopo = data.published["hygon-7280-topology"].set_index("parameter")["value"]
    shares.loc["hygon-7280", "one_l3"] = lstopo["l3_cache"]
    return shares.dropna(how="all")


def parameters(data: Dataset, table: str) -> pd.DataFrame:
    """A published list of parameters, named in words, with machines across."""
    rows = data.published[table].rename(columns={"feature": "parameter"})
    if "value" not in rows:
        rows["value"] = rows.apply(_data_sheet_value, axis=1)
    names = rows["parameter"].str.replace("_", " ")
    names = names.str.replace(r"\w+", lambda word: _WORDS.get(word[0], word[0]), regex=True)
    headings = names.str[0].str.upper() + names.str[1:] + (" (" + rows["unit"] + ")").fillna("")
    return data.across(rows.assign(Parameter=headings), "value", rows="Parameter")


def _data_sheet_value(row: pd.Series) -> str:
    ends = dict.fromkeys(f"{end:g}" for end in row[["value_min", "value_max"]].dropna())
    return ", ".join(filter(None, ("–".join(ends), *row[["text"]].dropna())))
