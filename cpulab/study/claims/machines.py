"""Claims about what the machines are."""

from cpulab.data.dataset import Dataset
from cpulab.study import specifications
from cpulab.study.claims.verdicts import Outcome, number, worst


def cache_sizes(data: Dataset) -> Outcome:
    shares = specifications.caches(data).set_index("machine")
    broadwell, cascade_lake, kunpeng = (
        shares.loc[machine] for machine in ("intel-e5-2682v4", "intel-8269cy", "kunpeng-920")
    )
    newer, arm = cascade_lake / broadwell, kunpeng / cascade_lake
    l3_mib = [cpu["L3"] / 1024 for cpu in (broadwell, cascade_lake, kunpeng)]
    pairs = zip(
        (4, 2, 0.5, 2.5, 1.38, 1), (newer["L2"], arm["L1"], arm["L2"], *l3_mib), strict=True
    )
    return Outcome(
        worst(*(number(*pair) for pair in pairs)),
        f"Cascade Lake has {newer['L2']:g}× Broadwell's L2; Kunpeng has {arm['L1']:g}× its L1 and "
        f"{arm['L2']:g}× its L2. L3 per core: Broadwell {l3_mib[0]:.2f} MiB, "
        f"Cascade Lake {l3_mib[1]:.2f}, Kunpeng {l3_mib[2]:.2f}",
    )
