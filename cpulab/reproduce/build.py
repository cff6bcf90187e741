"""The steps of `cpulab reproduce`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from cpulab import plots
from cpulab.data import store
from cpulab.export import saving as export
from cpulab.files.bundled import bundled
from cpulab.files.writing import publishing, write_whole
from cpulab.reproduce.executing import NotebookError
from cpulab.reproduce.running import exhibits, pictures, run_all
from cpulab.reproduce.site import FORMATS, write_site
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
    """A notebook as it was last run, with its exports from `out`, or else its stored pictures."""
    last = out / "notebooks" / path.name
    notebook = nbformat.read(last if last.exists() else path, as_version=4)
    for name, picture in pictures(notebook):
        write_whole(staging / "figures" / f"{name}.png", picture)
    for kind, name in exhibits({path.name: notebook})[["kind", "name"]].to_numpy():
        for file in (f"{kind}s/{name}.{suffix}" for suffix in FORMATS[kind]):
            if (out / file).exists():
                write_whole(staging / file, (out / file).read_bytes())
    return notebook
