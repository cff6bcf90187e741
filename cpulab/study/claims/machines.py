"""Claims about what the machines are."""

from cpulab.data.dataset import Dataset
from cpulab.study import specifications
from cpulab.study.claims.verdicts import Claim, Claims, number


def caches(data: Dataset) -> Claims:
    kib = specifications.caches(data).loc[["intel-e5-2682v4", "intel-8269cy", "kunpeng-920"]]
    _, newer, arm = (kib / kib.shift()).itertuples()  # each over the one before
    l3_mib = list(kib["L3"] / 1024)
    stated, listed = (4, 2, 0.5, 2.5, 1.38, 1), (newer.L2, arm.L1, arm.L2, *l3_mib)
    yield Claim("cache-sizes", *map(number, stated, listed)).because(
        f"Cascade Lake has {newer.L2:g}× Broadwell's L2; Kunpeng has {arm.L1:g}× its L1 and "
        f"{arm.L2:g}× its L2. L3 per core: Broadwell {l3_mib[0]:.2f} MiB, "
        f"Cascade Lake {l3_mib[1]:.2f}, Kunpeng {l3_mib[2]:.2f}"
    )
