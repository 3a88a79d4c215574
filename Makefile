# Each target sets up what it needs in .venv. Only Python 3.11 or later is required.
PYTHON ?= python3
EXTRAS ?= test,lint
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/ready-$(EXTRAS)

# Python compiles only the modules that are imported, and must keep them: the tests start hundreds of processes.
INSTALL := $(BIN)/python -m pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test docs check lint derived

demo: $(VENV)/ready
	$(BIN)/nolibm eval sin 1e22
	$(BIN)/python -c "import numpy, nolibm; print(nolibm.exp2(numpy.float32([-149, 0.5, 10])))"
	$(BIN)/nolibm bench sin log2 exp2

test: $(READY)
	$(BIN)/python -m pytest --numprocesses auto --dist worksteal

docs: $(VENV)/ready-docs
	NO_MKDOCS_2_WARNING=1 $(BIN)/python -m mkdocs build

check: lint derived

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

derived: $(READY)
	$(BIN)/python -m tools.refresh --check

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/ready: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/ready-%: pyproject.toml | $(BIN)/python
	$(INSTALL) --editable ".[$*]"
	touch $@
