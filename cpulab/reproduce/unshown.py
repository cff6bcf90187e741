"""`python -m cpulab.reproduce.unshown`: the published values that no stored notebook shows."""

from cpulab.files.bundled import notebook_paths
from cpulab.reproduce.executing import read_notebook
from cpulab.reproduce.running import exhibits
from cpulab.study.coverage import unshown_values

if __name__ == "__main__":
    shown = exhibits({path.name: read_notebook(path) for path in notebook_paths()})
    for table, values in unshown_values(shown).items():
        print(f"{table}: {values}")
