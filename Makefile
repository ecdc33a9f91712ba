PYTHON ?= python3
VENV ?= .venv
WORKERS ?= 2
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet $(PIP_OPTIONS)
PYTEST := $(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup

.PHONY: demo test test-containers test-lowest lint benchmark

demo: $(VENV)/.product
	$(BIN)/graphclust cluster examples/customers.csv --id customer --label persona \
		--store demo.db --replace --report demo.html

test: $(VENV)/.test
	$(PYTEST) $(ARGS)

test-containers: $(VENV)/.test
	scripts/with-containers $(PYTEST) -m 'neo4j or containers' $(ARGS)

# In an environment of its own, so that the usual one keeps its versions.
test-lowest:
	mkdir -p build
	$(PYTHON) scripts/lowest_versions.py >build/lowest.txt
	$(MAKE) test VENV=build/lowest PIP_OPTIONS='--constraint build/lowest.txt'

lint: $(VENV)/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/.benchmark
	$(BIN)/python scripts/benchmark.py $(ARGS)

$(VENV)/.product: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

# The extras in pyproject.toml have the targets' names.
$(VENV)/.test $(VENV)/.lint $(VENV)/.benchmark: $(VENV)/.%: $(VENV)/.product
	$(INSTALL) --editable '.[$*]'
	touch $@
