"""`cpulab reproduce` and `cpulab init`: the commands that use the bundled study."""

import os
import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from cpulab.cli.messages import fail, progress_bar, say
from cpulab.cli.options import DecimalMark, Encoding, Names, reading_options
from cpulab.files.bundled import notebook_paths
from cpulab.files.writing import write_whole


def reproduce(
    notebooks: Annotated[
        list[str] | None,
        typer.Argument(
            help="Run only these: numbers such as 05 11, or paths, each of which gives a post."
        ),
    ] = None,
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write.")] = Path("out"),
    style: Annotated[
        Literal["paper", "slides", "dark"], typer.Option(help="How the figures look.")
    ] = "paper",
    lang: Annotated[
        Literal["en", "zh"],
        typer.Option(help="The language of the outputs; zh is translated by a model."),
    ] = "en",
) -> None:
    """Run the study's notebooks or your own, and export their figures and tables."""
    # Before numpy loads. The notebooks run side by side, and its idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from cpulab.reproduce.build import build
    from cpulab.reproduce.executing import NotebookError
    from cpulab.reproduce.running import chosen_notebooks

    try:
        paths = chosen_notebooks(notebooks or [])
    except NotebookError as error:
        raise typer.BadParameter(str(error), param_hint="NOTEBOOKS") from None
    study = {path.name: path for path in notebook_paths()}
    posts = [path for path in paths if path in {Path(name).resolve() for name in notebooks or []}]
    others = [path for name, path in study.items() if name not in {p.name for p in paths}]
    site = len(others) < len(study)
    with progress_bar() as bar:
        task = bar.add_task("Running notebooks", total=len(paths))

        def announce(step: str) -> None:
            say(step)
            bar.advance(task)

        try:
            build(
                out, paths, announce, others=others, posts=posts, site=site, style=style, lang=lang
            )
        except NotebookError as error:
            fail(str(error))
    page = f"notebooks/{paths[0].stem}.html" if len(paths) == 1 else "index.html"
    for name in [page] * site + [f"{path.stem}.md" for path in posts]:
        say(f"Open {out / name}")


def init(
    folder: Annotated[Path, typer.Argument(help="The folder to write into.")],
    logs: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Write only article.ipynb, set to these logs and run."),
    ] = None,
    names: Names = None,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
) -> None:
    """Copy the study's notebooks to work in, or start an article on your own logs."""
    options = reading_options(decimal, encoding, None)
    given = {"names": names, "decimal": decimal, "encoding": encoding}
    reading = {name: value for name, value in given.items() if value}
    if logs == "" or (reading and logs is None):
        raise typer.BadParameter("give the folder of logs", param_hint="--logs")
    if logs is None:
        return _copy_notebooks(folder)

    from cpulab.cli.summary import load_aloud
    from cpulab.reproduce.article import start_article
    from cpulab.reproduce.executing import NotebookError

    if os.path.lexists(path := folder / "article.ipynb"):
        fail(f"{path}: would overwrite your article; choose another folder")
    if folder.resolve().is_relative_to(Path(logs).resolve()):
        fail(f"{folder}: is among the logs, where the article would be read as one")
    load_aloud(logs, names, False, options)
    try:
        start_article(path, Path(logs), reading)
    except NotebookError as error:
        fail(str(error))
    return say(f"Wrote {path}. For the post: cpulab reproduce {shlex.quote(str(path))}")


def _copy_notebooks(folder: Path) -> None:
    copies = {folder / path.name: path.read_bytes() for path in notebook_paths()}
    for path, content in copies.items():
        if path.exists() and path.read_bytes() != content:
            fail(f"{path}: would overwrite your changes; choose another folder")
    for path, content in copies.items():
        write_whole(path, content)
    say(f"Copied {len(copies)} notebooks to {folder}. Start with {min(copies).name}.")
