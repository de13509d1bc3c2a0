# Each target sets up what it needs in .venv. Only Python 3.11 or newer and make are required.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo quick test lint bench

demo: .venv/.demo$(if $(filter 3b --size=3b,$(ARGS)),-3b)
	$(BIN)/toolsoak demo $(ARGS)
	@echo "To put toolsoak on PATH: . .venv/bin/activate"

quick: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 -m 'not service and not slow' $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python -m benchmarks $(ARGS)

.venv/.demo .venv/.demo-3b .venv/.dev: .venv/.%: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("toolsoak needs Python 3.11 or newer: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -qq --constraint constraints.txt --editable '.[$*]'
	@touch $@
