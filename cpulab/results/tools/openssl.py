"""`openssl speed`: each algorithm's throughput at each block size."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results.options import Options
from cpulab.results.result import Result
from cpulab.results.runs import rows_of
from cpulab.results.work import Setting, Style, Subject, Work, settings
from cpulab.text import tr

_HEADLINE_BLOCK = 8192  # the largest that every version of openssl prints


def speeds(data: Dataset) -> Iterator[Result]:
    table = data["openssl_speed"]
    table = table.merge(data["runs"][[*RUN, "line"]], "left", RUN, suffixes=("", "_of_run"))
    table["off"] = (table["block_bytes"].astype("float64") - _HEADLINE_BLOCK).abs()
    table["is_main"] = ~(table["off"] > table.groupby(RUN)["off"].transform("min"))
    table["has_heading"] = table["line_of_run"] < table.groupby(RUN)["line"].transform("min")
    for row in rows_of(data, table):
        printed = {"engine": row.engine, "elapsed": "on" if row.elapsed else None}
        options = Options.of(row, "openssl").as_printed(printed)
        if options.get("multi"):  # it then always goes by elapsed time
            options = options.without({"elapsed"})
        # With -multi, older versions print "evp" for the cipher, and newer ones use capitals.
        algorithm = row.algorithm.lower()
        if algorithm == "evp":
            algorithm = (options.get("evp") or algorithm).lower()
        # Only a single process prints a heading above its rows.
        is_single = options.get("multi") is None and (row.command or row.has_heading)
        processes = row.processes or (1 if is_single else None)
        reason = None if processes else tr("the log does not show how many processes ran")
        if algorithm == "evp" or "$" in algorithm:
            reason = tr("the log does not name the cipher")
        work = settings(
            Setting("block", row.block_bytes, Style.SIZE),
            options.get("decrypt") and Setting("direction", tr("decrypting"), Style.BARE),
            "LibreSSL" in (row.version or "") and Setting("library", "LibreSSL", Style.BARE),
        )
        # Before version 3, a digest has one name by two routes of different speed.
        is_old = (row.version or "").startswith(("0.", "1."))
        is_digest = algorithm.startswith(("sha", "md", "rmd", "whirlpool"))
        yield Result(
            row,
            row.kb_per_s,
            Work(f"openssl {algorithm}", "kB/s", Subject.COMPUTE, work),
            options,
            threads=processes,
            environment=("-evp",) if is_old and is_digest and options.get("evp") else (),
            headline=row.is_main,
            exclusion_reason=reason,
        )
