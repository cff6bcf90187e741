"""`7z b`: its ratings. Later versions decompress much faster, so versions are not compared."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.options import Options
from cpulab.results.result import Result
from cpulab.results.runs import rows_of
from cpulab.results.work import Setting, Subject, Work


def ratings(data: Dataset) -> Iterator[Result]:
    for row in rows_of(data, "sevenzip"):
        work = (Setting("dictionary bits", row.dictionaries), Setting("version", row.version))
        for name, mips in (
            ("total", row.total_mips),
            ("compression", row.compress_mips),
            ("decompression", row.decompress_mips),
        ):
            yield Result(
                row,
                mips,
                Work(f"7-Zip {name}", "MIPS", Subject.COMPUTE, work),
                Options.of(row, "7z"),
                line=row.line if name == "total" else row.compress_mips_line,
                threads=row.threads,
                environment=("ASM",) if row.assembler else (),  # it has another decoder
                headline=name == "total" or row.total_mips is None,
            )
