"""`cpulab reproduce` and `cpulab init`: the commands that use the bundled study."""

import os
import shlex
from pathlib import Path

import click

from cpulab.cli import options
from cpulab.cli.messages import fail, say
from cpulab.files.bundled import notebook_paths
from cpulab.files.writing import write_whole


@click.command()
@click.argument("notebooks", nargs=-1)
@options.out
@options.style
@options.lang
def reproduce(notebooks: list[str], out: Path, style: str, lang: str) -> None:
    """Run the study's notebooks or your own, and export their figures and tables.

    NOTEBOOKS, if not all, are numbers such as 05 11, or paths, each of which gives a post.
    """
    # Before numpy loads. The notebooks run side by side, and its idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from cpulab.reproduce.build import build
    from cpulab.reproduce.executing import NotebookError
    from cpulab.reproduce.running import chosen_notebooks

    try:
        paths = chosen_notebooks(notebooks)
    except NotebookError as error:
        raise click.UsageError(str(error)) from None
    study = {path.name: path for path in notebook_paths()}
    posts = [path for path in paths if path in {Path(name).resolve() for name in notebooks}]
    others = [path for name, path in study.items() if name not in {p.name for p in paths}]
    site = len(others) < len(study)
    build(out, paths, say, others=others, posts=posts, site=site, style=style, lang=lang)
    page = f"notebooks/{paths[0].stem}.html" if len(paths) == 1 else "index.html"
    for name in [page] * site + [f"{path.stem}.md" for path in posts]:
        say(f"Open {out / name}")


@click.command()
@click.argument("folder", type=Path)
@click.option("--logs", metavar="DIR", help="Write only article.ipynb, set to these logs and run.")
@options.names
@options.decimal
@options.encoding
def init(folder: Path, logs: str | None, **reading: str) -> None:
    """Copy the study's notebooks into FOLDER to work in, or start an article on your own logs."""
    given = {name: value for name, value in reading.items() if value}
    if logs == "" or (given and logs is None):
        raise click.UsageError("give the folder of logs with --logs")
    if logs is None:
        return _copy_notebooks(folder)

    from cpulab.cli.summary import load_aloud
    from cpulab.reproduce.article import start_article

    if os.path.lexists(path := folder / "article.ipynb"):
        fail(f"{path}: would overwrite your article; choose another folder")
    if folder.resolve().is_relative_to(Path(logs).resolve()):
        fail(f"{folder}: is among the logs, where the article would be read as one")
    load_aloud(logs, False, **reading)
    start_article(path, Path(logs), given)
    return say(f"Wrote {path}. For the post: cpulab reproduce {shlex.quote(str(path))}")


def _copy_notebooks(folder: Path) -> None:
    copies = {folder / path.name: path.read_bytes() for path in notebook_paths()}
    for path, content in copies.items():
        if path.exists() and path.read_bytes() != content:
            fail(f"{path}: would overwrite your changes; choose another folder")
    for path, content in copies.items():
        write_whole(path, content)
    say(f"Copied {len(copies)} notebooks to {folder}. Start with {min(copies).name}.")
