"""`python -m cpulab.reproduce.renew [05 11]`: run notebooks and store their new outputs."""

import argparse
import base64
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from cpulab.files.writing import write_whole
from cpulab.reproduce.executing import NotebookError
from cpulab.reproduce.running import chosen_notebooks, exhibits, run_all
from cpulab.text.appearance import STYLES
from cpulab.text.language import LANGUAGES, untranslated


def renew(paths: list[Path], folder: Path | None, style: str, lang: str) -> None:
    """Outputs are stored only in the default style and language; `folder` gets pictures in any."""
    for path, notebook in run_all(paths, style, lang):
        shown = exhibits({path.name: notebook})
        if is_default := (style, lang) == (STYLES[0], LANGUAGES[0]):
            _store(path, notebook)
        for name, png in shown[["name", "png"]].dropna().to_numpy():
            if folder:
                write_whole(folder / f"{name}.png", base64.b64decode(png))
            if is_default and (in_readme := path.parents[1] / "docs" / f"{name}.png").exists():
                write_whole(in_readme, base64.b64decode(png))
        lacking = untranslated(shown["messages"].explode().dropna())
        print(f"ran {path.name}; {len(lacking)} texts lack Chinese", file=sys.stderr)
        for name, fault in shown[["name", "label_faults"]].explode("label_faults").dropna().values:
            print(f"  {name}: {fault}", file=sys.stderr)


def _store(path: Path, notebook: NotebookNode) -> None:
    # Nothing about this machine's Python, so that two people's renewals differ in data alone.
    notebook.metadata = {
        "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
    }
    write_whole(path, (nbformat.writes(nbformat.from_dict(notebook)) + "\n").encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="*", help="numbers or paths; by default all")
    parser.add_argument("--pictures", type=Path, help="also write each figure here, as a PNG")
    parser.add_argument("--style", choices=STYLES, default=STYLES[0])
    parser.add_argument("--lang", choices=LANGUAGES, default=LANGUAGES[0])
    given = parser.parse_args()
    try:
        renew(chosen_notebooks(given.notebooks), given.pictures, given.style, given.lang)
    except NotebookError as error:
        sys.exit(str(error))
