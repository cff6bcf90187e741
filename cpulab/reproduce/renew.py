"""`make renew`: store new outputs in the notebooks named, or in all, after an intended change."""

import base64
import sys
from pathlib import Path

import nbformat

from cpulab.files.bundled import notebook_paths
from cpulab.files.writing import write_whole
from cpulab.reproduce.running import NotebookError, exhibits, run_all


def renew(paths: list[Path]) -> None:
    for path, notebook in run_all(paths):
        # Nothing about this machine's Python, so that two people's renewals differ in data alone.
        notebook.metadata = {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        }
        write_whole(path, (nbformat.writes(nbformat.from_dict(notebook)) + "\n").encode())
        _renew_readme_figure(notebook, path.parents[1] / "docs")
        print(f"renewed {path.name}", file=sys.stderr)
        for name, faults in (
            exhibits({path.name: notebook})[["name", "label_faults"]].dropna().values
        ):
            for fault in faults:
                print(f"  {name}: {fault}", file=sys.stderr)


def _renew_readme_figure(notebook: nbformat.NotebookNode, docs: Path) -> None:
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        name = output.get("metadata", {}).get("cpulab", {}).get("name")
        if "image/png" in output.get("data", {}) and (docs / f"{name}.png").exists():
            write_whole(docs / f"{name}.png", base64.b64decode(output.data["image/png"]))


if __name__ == "__main__":
    try:
        renew([Path(name).resolve() for name in sys.argv[1:]] or notebook_paths())
    except NotebookError as error:
        sys.exit(str(error))
