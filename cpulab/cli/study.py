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
            help="Redo only these: numbers such as 05 11, or your changed copies. The rest stays."
        ),
    ] = None,
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write.")] = Path("out"),
    style: Annotated[
        Literal["paper", "slides", "dark"], typer.Option(help="How the figures look.")
    ] = "paper",
    lang: Annotated[
        Literal["en", "zh"],
        typer.Option(help="The language of figures and tables; zh is translated by a model."),
    ] = "en",
) -> None:
    """Run the study's notebooks, and export their figures and tables."""
    # Before numpy loads. The notebooks run side by side, and its idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from cpulab.reproduce.build import build
    from cpulab.reproduce.executing import NotebookError
    from cpulab.reproduce.running import chosen_notebooks

    try:
        paths = chosen_notebooks(notebooks or [])
    except NotebookError as error:
        raise typer.BadParameter(str(error), param_hint="NOTEBOOKS") from None
    others = [path for path in notebook_paths() if path.name not in {p.name for p in paths}]
    with progress_bar() as bar:
        task = bar.add_task("Running notebooks", total=len(paths))

        def announce(step: str) -> None:
            say(step)
            bar.advance(task)

        try:
            build(out, paths, announce, others=others, style=style, lang=lang)
        except NotebookError as error:
            fail(str(error))
    say(f"Open {out / 'index.html'}")


def init(folder: Annotated[Path, typer.Argument(help="The folder to copy them into.")]) -> None:
    """Copy the notebooks out of the package, to work in."""
    copies = {folder / path.name: path.read_bytes() for path in notebook_paths()}
    for path, content in copies.items():
        if path.exists() and path.read_bytes() != content:
            fail(f"{path}: would overwrite your changes; choose another folder")
    for path, content in copies.items():
        write_whole(path, content)
    say(f"Copied {len(copies)} notebooks to {folder}. Start with {min(copies).name}.")
