"""stress-ng: each stressor's bogo operations a second. What one is changes between versions."""

import math
from collections.abc import Iterable, Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.groups import grouped
from cpulab.results.options import Options
from cpulab.results.result import Result
from cpulab.results.runs import rows_of, run_id
from cpulab.results.work import Row, Setting, Subject, Work, stated

# Any other stressor is taken to wait for the kernel or a disk.
_SUBJECTS = {
    Subject.COMPUTE: "bitops branch bsearch cpu crypt fma fp funccall hash heapsort hsearch intmath"
    " jpeg lsearch matrix matrix-3d mergesort qsort radixsort str trig tsearch vecfp vecmath"
    " vecshuf vecwide vnni zlib",
    Subject.MEMORY: "cache memcpy memrate stream vm",
}
_SUBJECT_OF = {name: subject for subject, names in _SUBJECTS.items() for name in names.split()}
# The table states no version, but the word in front of its rows has changed once.
_VERSION_RANGES = {"info": "not stated (before 0.15.05)", "metrc": "not stated (0.15.05 or later)"}
_MAX_NAMED = 3


def rates(data: Dataset) -> Iterator[Result]:
    for rows in grouped(_without_yaml_copies(rows_of(data, "stress_ng")), run_id).values():
        shown = {row.stressor for row in rows} | ({"taskset"} if rows[0].cpus else set())
        options = Options.of(rows[0], "stress-ng").without(shown)
        in_turn = options.get("seq", "sequential")
        for row in rows:
            others = [other for other in rows if other is not row and not in_turn]
            version = Setting("version", row.version or _VERSION_RANGES.get(row.log_level))
            work = (*stated(beside=_workers(others) or None), version)
            subject = _SUBJECT_OF.get(row.stressor, Subject.SYSTEM)
            yield Result(
                row,
                row.bogo_ops_per_s or math.nan,
                Work(f"stress-ng {row.stressor}", "bogo ops/s", subject, work),
                options,
                threads=row.instances,
                resolution=1 / row.bogo_ops if row.bogo_ops else 0,
            )


def _workers(rows: list[Row]) -> str:
    if len(rows) > _MAX_NAMED:
        return f"{len(rows)} other stressors"
    return " and ".join(sorted(f"{row.instances or 'some'} {row.stressor}" for row in rows))


def _without_yaml_copies(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows, less those of a run's YAML file, which only lends its table the version."""
    alike = grouped(rows, lambda row: (row.machine, row.config, row.stressor, row.bogo_ops))
    for group in alike.values():
        files = [row for row in group if row.form == "yaml"]
        for row in (row for row in group if row.form != "yaml"):
            twin = next((file for file in files if _same_rate(file, row)), None)
            files = [file for file in files if file is not twin]
            yield row._replace(version=row.version or twin.version) if twin else row
        yield from files


def _same_rate(file: Row, table: Row) -> bool:
    return bool(abs((file.bogo_ops_per_s or 0) - (table.bogo_ops_per_s or 0)) < 0.01)
