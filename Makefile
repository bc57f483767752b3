PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
SEAV ?= $(BIN)/seav
INSTALLED := $(VENV)/.installed

.PHONY: install demo test lint test-package test-live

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

LLAMA := .tools/llama

$(LLAMA)/bin/llama-server:
	@conda=$$(command -v micromamba || command -v mamba || command -v conda) || \
	    { echo "make test-live needs micromamba, mamba or conda to install llama.cpp." >&2; exit 2; }; \
	$$conda create --yes --quiet --prefix $(abspath $(LLAMA)) --override-channels -c conda-forge 'llama.cpp=*=cpu*'

test-live: install $(LLAMA)/bin/llama-server
	LLAMA_SERVER=$(abspath $(LLAMA))/bin/llama-server $(BIN)/pytest -q tests/live/test_llama_cpp.py
