PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
SEAV ?= $(BIN)/seav
INSTALLED := $(VENV)/.installed

.PHONY: install demo test lint test-package

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	sh .ci/install-torch $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

demo: install
	$(SEAV) demo --out runs/demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -q -n 2

test-package: install
	bash .ci/check-package $(BIN)/python
