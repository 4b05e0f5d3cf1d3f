# The tests need ONNX Runtime, which has no build for Python 3.15 yet.
PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(PYTHON_VERSION) || echo python3)
BIN := .venv/bin

PIP_INSTALL := $(BIN)/python -m pip install --constraint constraints.txt

.PHONY: install demo test test-gpu lint lock

install: .venv/installed

demo: .venv/installed
	$(BIN)/python examples/digits.py

test: .venv/installed-dev
	$(BIN)/python -m pytest

test-gpu: .venv/installed-dev
	$(BIN)/python -m benchmarks.gpu

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Keeps the versions that still fit pyproject.toml. `make lock UPGRADE=--upgrade` takes the newest.
lock: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version $(PYTHON_VERSION) \
		--no-annotate --custom-compile-command 'make lock' --output-file constraints.txt $(UPGRADE)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("adaptd needs Python 3.14 or later: try make PYTHON=python3.14")'
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python scripts/install_torch.py
	$(PIP_INSTALL) --editable '.[demo]'
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python scripts/install_torch.py
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed
