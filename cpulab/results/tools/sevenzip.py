"""`7z b`: its ratings. Later versions decompress much faster, so versions are not compared."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results import options
from cpulab.results.runs import rows_of
from cpulab.results.work import Number, Setting, Subject, Work
from cpulab_parsers import Invocation

# A switch runs into its value, as in -mmt4. The table shows the threads and the dictionaries.
_SYNTAX = options.Syntax(
    neutral=r"mmt.*|md([0-9$].*)?|b[bdst].*|y", flags=".*", long_with_one_dash=True
)


def ratings(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["sevenzip"]):
        arguments = options.parse(Invocation.of(row).words, _SYNTAX)
        work = (
            Setting("dictionary bits", row.dictionaries),
            *arguments.settings(),
            Setting("version", row.version),
        )
        for name, mips in (
            ("total", row.total_mips),
            ("compression", row.compress_mips),
            ("decompression", row.decompress_mips),
        ):
            yield Number(
                row,
                mips,
                Work(f"7-Zip {name}", "MIPS", Subject.COMPUTE, work),
                threads=row.threads,
                version=row.version,
                headline=name == "total" or row.total_mips is None,
                exclusion_reason=arguments.hidden_value(),
            )
