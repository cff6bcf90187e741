"""The steps of `cpulab reproduce`."""

from collections.abc import Callable, Sequence
from pathlib import Path

from nbformat import NotebookNode

from cpulab.files.writing import publishing, write_whole
from cpulab.reproduce.article import write_post
from cpulab.reproduce.executing import NotebookError, read_notebook
from cpulab.reproduce.running import exhibits, run_all
from cpulab.reproduce.site import exported, write_site
from cpulab.text.appearance import using


def build(
    out: Path,
    paths: Sequence[Path],
    announce: Callable[[str], None],
    *,
    others: Sequence[Path] = (),
    posts: Sequence[Path] = (),
    site: bool = True,
    style: str = "paper",
    lang: str = "en",
) -> None:
    """Fill `out`, or leave it as it was if a notebook fails. `announce` hears of each notebook.

    `paths` are run, and those among `posts` are written as Markdown. In the `site`, the `others`
    stay as the last run left them; one that is not there gets a page from its stored outputs.
    """
    out = out.resolve()
    # A post has a receipt of its own, so that it clears away neither a site nor another post.
    with publishing(out, "reproduce" if site else f"post-{paths[0].stem}") as staging:
        notebooks = {}
        for path, notebook in run_all(paths, style, lang, export_to=staging):
            notebooks[path.name] = notebook
            announce(f"[{len(notebooks)}/{len(paths)}] {path.name}")
        notebooks |= {path.name: _carry_over(path, out, staging) for path in others if site}
        shown = exhibits(notebooks)
        for clash in shown[shown.duplicated(["kind", "name"])].itertuples():
            raise NotebookError(f"{clash.notebook}: a second {clash.kind} is named {clash.name!r}")
        for path in posts:
            write_post(notebooks[path.name], staging / f"{path.stem}.md", lang)
        if site:
            with using(style=style):
                write_site(staging, notebooks, shown)


def _carry_over(path: Path, out: Path, staging: Path) -> NotebookNode:
    """A notebook as it was last run, with the exports that it left in `out`."""
    last = out / "notebooks" / path.name
    notebook = read_notebook(last if last.exists() else path)
    for kind, name in exhibits({path.name: notebook})[["kind", "name"]].to_numpy():
        for file in exported(out, kind, name).values():
            write_whole(staging / file, (out / file).read_bytes())
    return notebook
