"""`make renew`: store new outputs in the notebooks named, or in all, after an intended change."""

import sys
from pathlib import Path

import nbformat

from cpulab.files import write_whole
from cpulab.locate import notebook_paths
from cpulab.reproduce.running import NotebookError, exhibits, run_all


def renew(paths: list[Path]) -> None:
    for path, notebook in run_all(paths):
        # Nothing about this machine's Python, so that two people's renewals differ in data alone.
        notebook.metadata = {
            "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
            "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        }
        write_whole(path, (nbformat.writes(nbformat.from_dict(notebook)) + "\n").encode())
        print(f"renewed {path.name}", file=sys.stderr)
        for name, faults in (
            exhibits({path.name: notebook})[["name", "label_faults"]].dropna().values
        ):
            for fault in faults:
                print(f"  {name}: {fault}", file=sys.stderr)


if __name__ == "__main__":
    try:
        renew([Path(name).resolve() for name in sys.argv[1:]] or notebook_paths())
    except NotebookError as error:
        sys.exit(str(error))
