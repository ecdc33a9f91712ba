PYTHON ?= python3
VENV ?= .venv
WORKERS ?= 2
BIN := $(VENV)/bin

.PHONY: demo test lint benchmark

demo: $(VENV)/.product
	$(BIN)/graphclust cluster examples/customers.csv --id customer --label persona \
		--store demo.db --replace --report demo.html

test: $(VENV)/.test
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.benchmark
	$(BIN)/python scripts/benchmark.py $(ARGS)

$(VENV)/.product: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

# The extras in pyproject.toml have the targets' names.
$(VENV)/.test $(VENV)/.lint $(VENV)/.benchmark: $(VENV)/.%: $(VENV)/.product
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
