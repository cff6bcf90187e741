# The same project as pyproject.toml, for conda. A test keeps the two lists in step.
# Ansible, DuckDB and Playwright are left out: a few tests use them, and skip without them.
name: cpulab
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - babel>=2.16
  - chardet>=7.4
  - click>=8.2
  - pyyaml>=6
  - filelock>=3.16
  - ipython>=8.27
  - jinja2>=3.1
  - loky>=3.4
  - markdown-it-py>=3.0
  - matplotlib-base>=3.10
  - nbformat>=5.10
  - numpy>=2.0
  - pandas>=3.0
  - pyarrow>=21
  - rich>=13.9
  - scipy>=1.14
  - seaborn-base>=0.13
  - tabulate>=0.9
  - xlsxwriter>=3.2.1
  - jupyterlab>=4.3
  - dask-core>=2025.1
  - distributed>=2025.1
  - hypothesis>=6.120
  - nbclient>=0.10
  - nbval>=0.11
  - openpyxl>=3.1
  - pytest>=8.3
  - pytest-xdist>=3.6
  - pip
  - pip:
      - --editable .
