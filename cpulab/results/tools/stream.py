"""STREAM's bandwidths: McCalpin's program and its ports, lmbench's, and cpulab's probe."""

import re
from collections.abc import Iterator
from itertools import pairwise
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.data.listings import ids_in
from cpulab.data.rows import LABELS
from cpulab.results.options import COUNT_OPTIONS, Options, variables
from cpulab.results.result import Result
from cpulab.results.runs import rows_of
from cpulab.results.work import Row, Setting, Style, Subject, Work, stated
from cpulab.text import tr
from cpulab_parsers import Invocation, numbers

BYTES_PER_ITERATION = {"fill": 8, "sum": 8, "copy": 16, "scale": 16}
BYTES_PER_ITERATION |= {"add": 24, "triad": 24, "daxpy": 24}
PROGRAMS = {"mccalpin": "McCalpin", "cpulab": "cpulab probe"}

_LIKE_LMBENCH = ("lmbench", "lmbench2", "cpulab")  # each process has arrays of its own
_LMBENCH_DEFAULT_BYTES = 24_000_000
_MPI_LAUNCHERS = ("mpirun", "mpiexec", "mpiexec.hydra", "srun", "aprun")
# What may have run on a GPU is not the bandwidth of the machine's memory.
_ON_A_GPU = re.compile(r"babelstream-(cuda|hip|hc|opencl|openacc|sycl|thrust|kokkos|raja).*")
_ONE_RANK = tr("it is one rank's share, and the log does not show how many ranks ran")
_MANY_MACHINES = tr("it has more ranks than the machine has CPUs, so it may have run on several")


def star_totals(data: Dataset) -> Iterator[Result]:
    """HPC Challenge's StarSTREAM, summed over its ranks, which are meant to fill the machine."""
    rows = data["hpcc_star"].assign(threads=lambda rows: rows["ranks"] * rows["threads"].fillna(1))
    most = rows.groupby(LABELS, dropna=False)["threads"].transform("max")
    for row in rows_of(data, rows.assign(most=most)):
        topology = data.topology(row.machine, row.config, row.source)
        cpus, cores = (topology.logical_cpus, topology.cores) if topology else (None, None)
        program = Setting("program", "hpcc-star", Style.BARE)
        yield Result(
            row,
            row.ranks * row.rank_mb_s,
            Work(f"Stream {row.kernel}", "MB/s", Subject.BANDWIDTH, (program,)),
            threads=row.threads,
            working_set_mib=row.array_bytes and row.ranks * row.array_bytes / 2**20,
            whole_machine=row.threads >= max(row.most, cores or 1),
            kernel=row.kernel,
            headline=row.kernel == "triad",
            exclusion_reason=_MANY_MACHINES if cpus and row.threads > cpus else None,
        )


def bandwidths(data: Dataset) -> Iterator[Result]:
    """The other rates of the table `stream`."""
    summed = set(data["hpcc_star"][["machine", "source"]].itertuples(index=False, name=None))
    for row in rows_of(data, "stream"):
        has_total = row.flavor.startswith("hpcc") and (row.machine, row.source) in summed
        is_share = row.flavor == "hpcc-star"
        if is_share and has_total:
            continue
        options = Options.of(row, "babelstream" if "babel" in row.flavor else "stream", "M", "P")
        program = PROGRAMS.get(row.flavor, row.flavor) + (" with MPI" if row.ranks else "")
        ranks = None if row.ranks or row.flavor == "hpcc-single" else _ranks_started(row)
        work = (Setting("program", program, Style.BARE), *stated(**{"MPI ranks": ranks}))
        is_other = is_share or _ON_A_GPU.fullmatch(row.flavor)
        subject = Subject.MEMORY if is_other else Subject.BANDWIDTH
        # Such a rate may be one rank's or the sum, and the threads that it prints are one rank's.
        threads = None if ranks or is_share else row.threads or _threads(row)
        size = row.array_bytes or _asked_array_bytes(row, options)
        copies = threads if threads and row.flavor in _LIKE_LMBENCH else 1
        yield Result(
            row,
            row.bandwidth_mb_s,
            Work(f"Stream {row.kernel}", "MB/s", subject, work),
            options,
            threads=threads,
            working_set_mib=size / 2**20 if size else None,
            footprint_mib=copies * size / 2**20 if size else None,
            kernel=row.kernel,
            headline=row.kernel == "triad" and not has_total,
            exclusion_reason=_ONE_RANK if is_share else None,
        )


def _is_mpi_job(row: Row) -> bool:
    return any(basename(word) in _MPI_LAUNCHERS for word in Invocation.of(row).launchers)


def _ranks_started(row: Row) -> str | None:
    """The count that an MPI launcher was given, if it is not 1."""
    launchers = Invocation.of(row).launchers if _is_mpi_job(row) else ()
    words = [part for word in launchers for part in re.split(r"=|(?<=^-n)(?=\d)", word)]
    count = next((value for name, value in pairwise(words) if name in COUNT_OPTIONS), None)
    return None if count == "1" else count


def _threads(row: Row) -> int | None:
    if row.flavor not in _LIKE_LMBENCH:
        # Built without OpenMP, McCalpin's code prints its array size and no thread count.
        if row.array_bytes and "babel" not in row.flavor and not _is_mpi_job(row):
            return 1
        asked = numbers.whole(variables(row).get("OMP_NUM_THREADS"))
        return asked or (1 if len(ids_in(row.cpus)) == 1 else None)
    # lmbench sums bandwidth over processes but not "latency", so their product counts them.
    moved = BYTES_PER_ITERATION.get(row.kernel)
    if row.command is None and moved and row.ns_per_iteration and row.bandwidth_mb_s:
        return max(round(row.ns_per_iteration * row.bandwidth_mb_s / 1000 / moved), 1)
    return 1


def _asked_array_bytes(row: Row, options: Options) -> float | None:
    """lmbench does not print the size of an array, which is a third of -M."""
    if row.flavor not in _LIKE_LMBENCH or "stream" not in map(basename, Invocation.of(row).words):
        return None
    if options.get("M") is None and row.flavor != "cpulab":
        return _LMBENCH_DEFAULT_BYTES / 3
    return (options.size("M") or 0) / 3
