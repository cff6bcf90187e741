"""`cpulab reproduce` and `cpulab init`: the commands that use the bundled study."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from cpulab.cli.messages import fail, progress_bar, say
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
    study = {path.name: path for path in notebook_paths() if path.name[:2].isdecimal()}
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


def init(folder: Annotated[Path, typer.Argument(help="The folder to copy them into.")]) -> None:
    """Copy the notebooks out of the package, to work in."""
    copies = {folder / path.name: path.read_bytes() for path in notebook_paths()}
    for path, content in copies.items():
        if path.exists() and path.read_bytes() != content:
            fail(f"{path}: would overwrite your changes; choose another folder")
    for path, content in copies.items():
        write_whole(path, content)
    say(f"Copied {len(copies)} notebooks to {folder}. Start with {min(copies).name}.")
