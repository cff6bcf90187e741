"""The steps of `cpulab reproduce`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from cpulab.data import store
from cpulab.export import saving as export
from cpulab.export.notebook import EXPORT_VARIABLE
from cpulab.files.bundled import bundled
from cpulab.files.writing import publishing
from cpulab.reproduce.running import NotebookError, exhibits, run_all
from cpulab.reproduce.site import write_site
from cpulab.study.coverage import coverage


def build(out: Path, paths: Sequence[Path], announce: Callable[[str], None]) -> None:
    """Fill `out`, or leave it as it was if a notebook fails. `announce` hears of each notebook."""
    with publishing(out.resolve(), "reproduce") as staging:
        store.write_store(bundled("data/raw"), staging / "parsed")
        notebooks = {}
        for path, notebook in run_all(paths, {EXPORT_VARIABLE: str(staging)}):
            notebooks[path.name] = notebook
            announce(f"[{len(notebooks)}/{len(paths)}] {path.name}")
        shown = exhibits(notebooks)
        for clash in shown[shown.duplicated(["kind", "name"])].itertuples():
            raise NotebookError(f"{clash.notebook}: a second {clash.kind} is named {clash.name!r}")
        export.save_every_format(coverage(shown), staging, "coverage")
        write_site(staging, notebooks, shown)
