"""The steps of `cpulab reproduce`."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from cpulab import plots
from cpulab.data import store
from cpulab.export import saving as export
from cpulab.files.bundled import bundled
from cpulab.files.writing import publishing
from cpulab.reproduce.executing import NotebookError
from cpulab.reproduce.running import exhibits, run_all
from cpulab.reproduce.site import write_site
from cpulab.study.coverage import coverage


def build(
    out: Path,
    paths: Sequence[Path],
    announce: Callable[[str], None],
    *,
    others: Sequence[Path] = (),
    style: str = "paper",
    lang: str = "en",
) -> None:
    """Fill `out`, or leave it as it was if a notebook fails. `announce` hears of each notebook.

    `paths` are run. The `others` stay as the last run left them in `out`; one that is not there
    gets a page from its stored outputs.
    """
    out = out.resolve()
    with publishing(out, "reproduce") as staging:
        store.write_store(bundled("data/raw"), staging / "parsed")
        notebooks = {}
        for path, notebook in run_all(paths, style, lang, export_to=staging):
            notebooks[path.name] = notebook
            announce(f"[{len(notebooks)}/{len(paths)}] {path.name}")
        notebooks |= {path.name: _carry_over(path, out, staging) for path in others}
        shown = exhibits(notebooks)
        for clash in shown[shown.duplicated(["kind", "name"])].itertuples():
            raise NotebookError(f"{clash.notebook}: a second {clash.kind} is named {clash.name!r}")
        index = coverage(shown)
        export.save_every_format(index, staging, "coverage")
        with plots.using(style=style):
            write_site(staging, notebooks, shown, index)


def _carry_over(path: Path, out: Path, staging: Path) -> NotebookNode:
    """A notebook as it was last run, whose exports are copied from `out`."""
    last = out / "notebooks" / path.name
    notebook = nbformat.read(last if last.exists() else path, as_version=4)
    for kind, name in exhibits({path.name: notebook})[["kind", "name"]].to_numpy():
        for file in out.glob(f"{kind}s/{name}.*"):
            if file.stem == name:
                (staging / file.parent.name).mkdir(exist_ok=True)
                shutil.copy2(file, staging / file.parent.name)
    return notebook
