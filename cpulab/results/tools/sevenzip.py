"""`7z b`: its ratings. Later versions decompress much faster, so versions are not compared."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.options import Options
from cpulab.results.runs import line_of, rows_of
from cpulab.results.work import Number, Setting, Subject, Work


def ratings(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["sevenzip"]):
        options = Options.of(row, "7z")
        work = (
            Setting("dictionary bits", row.dictionaries),
            *options.settings(),
            Setting("version", row.version),
        )
        for name, line, mips in (
            ("total", row.line, row.total_mips),
            ("compression", line_of(row, "compress_mips"), row.compress_mips),
            ("decompression", line_of(row, "compress_mips"), row.decompress_mips),
        ):
            yield Number(
                row,
                mips,
                Work(f"7-Zip {name}", "MIPS", Subject.COMPUTE, work),
                threads=row.threads,
                line=line,
                version=row.version,
                variant=("ASM",) if row.assembler else (),  # it has another decoder
                headline=name == "total" or row.total_mips is None,
                exclusion_reason=options.hidden_value(),
            )
