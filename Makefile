PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

# The fits are small, and BLAS's idle threads would spin against the other workers.
export OPENBLAS_NUM_THREADS := 1
# Packages are compiled at their first import. Without that cache, each process starts 5 s later.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: reproduce test lab renew lint bench

reproduce: $(READY)
	$(BIN)/cpulab reproduce

test: $(READY)
	$(BIN)/pytest --nbval -n auto

lab: $(READY)
	PATH="$(CURDIR)/$(BIN):$$PATH" jupyter lab notebooks

# After an intended change to a log or to the code: read the diff before you commit it.
renew: $(READY)
	$(BIN)/cpulab parse data/raw -o data/parsed
	$(BIN)/python tests/renew.py
	$(BIN)/python tests/renew.py notebooks/article.ipynb
	$(BIN)/pytest -q tests/golden --renew

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

bench: $(READY)
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/verdicts.py
	$(BIN)/python benchmarks/reproduce.py

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("cpulab needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check --editable '.[lab,dask,test,lint]'
	touch $@
