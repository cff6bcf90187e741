"""`python tests/renew.py [05 11]`: run notebooks and store their new outputs."""

import base64
import sys
from pathlib import Path

import nbformat

from cpulab.files.writing import write_whole
from cpulab.reproduce.executing import NotebookError
from cpulab.reproduce.running import chosen_notebooks, exhibits, run_all
from cpulab.text.language import untranslated

# Nothing about this machine's Python, so that two people's renewals differ in data alone.
_METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def renew(paths: list[Path]) -> None:
    """Store new outputs, and the figures that the docs show; say what is wrong with them."""
    for path, notebook in run_all(paths, "paper", "en"):
        notebook.metadata = _METADATA
        write_whole(path, (nbformat.writes(notebook) + "\n").encode())
        shown = exhibits({path.name: notebook})
        lacking = untranslated(shown["messages"].explode().dropna())
        print(f"ran {path.name}; {len(lacking)} texts lack Chinese", file=sys.stderr)
        for figure in shown.dropna(subset="png").itertuples():
            if (in_docs := path.parents[1] / "docs" / f"{figure.name}.png").exists():
                write_whole(in_docs, base64.b64decode(figure.png))
            for fault in figure.label_faults:
                print(f"  {figure.name}: {fault}", file=sys.stderr)


if __name__ == "__main__":
    try:
        renew(chosen_notebooks(sys.argv[1:]))
    except NotebookError as error:
        sys.exit(str(error))
