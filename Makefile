PYTHON ?= python3
VENV ?= .venv
PIP_OPTIONS ?=
BIN := $(abspath $(VENV))/bin

.PHONY: run test test-app test-files test-core lint test-spark test-wheel bench bench-scaling bench-large bench-reading

run: $(VENV)/.app
	$(BIN)/fairlib

test: $(VENV)/.dev
	$(BIN)/pytest

# The parts of `test`, to run at once.
test-app: $(VENV)/.dev
	$(BIN)/pytest tests/app

test-files: $(VENV)/.dev
	$(BIN)/pytest tests/io

test-core: $(VENV)/.dev
	$(BIN)/pytest --ignore tests/app --ignore tests/io

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-spark: $(VENV)/.spark
	$(BIN)/pytest -m spark

# Install the wheel into a new environment outside the checkout, and run a report and the app from there.
# It has only the dependencies that the wheel declares, as links to those already installed.
test-wheel: $(VENV)/.dev
	set -e; folder=$$(mktemp -d); trap 'rm -rf "$$folder"' EXIT; \
	$(BIN)/python -m build --outdir "$$folder" .; \
	$(BIN)/python -m venv --without-pip "$$folder/env"; \
	$(BIN)/python .ci/link_dependencies.py "$$folder"/*.whl "$$folder"/env/lib/python*/site-packages; \
	$(BIN)/pip --python "$$folder/env/bin/python" install --quiet --no-index "$$folder"/*.whl; \
	cp fairlib/study/tables/berkeley_counts.csv "$$folder"; \
	(cd "$$folder" && env/bin/fairlib report berkeley_counts.csv --target Admit --positive Admitted \
		--protected Gender --count Freq --out report && grep -q "557 of 1,835" report/report.html); \
	FAIRLIB_COMMAND="$$folder/env/bin/fairlib" $(BIN)/pytest tests/app/test_browser.py -k whole_path

bench: $(VENV)/.dev .peers
	PYTHONPATH=.peers $(BIN)/python -m benchmarks.peers
	PYTHONPATH=.peers $(BIN)/python -m benchmarks.adjusted
	PYTHONPATH=.peers $(BIN)/python -m benchmarks.in_browser

bench-scaling bench-large bench-reading: $(VENV)/.app
	$(BIN)/python -m benchmarks.$(@:bench-%=%)

$(VENV)/.app: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install $(PIP_OPTIONS) --requirement requirements.txt --editable .
	touch $@

$(VENV)/.dev $(VENV)/.spark: $(VENV)/.app
	$(BIN)/pip install --quiet $(PIP_OPTIONS) --constraint requirements.txt --editable '.[$(@:$(VENV)/.%=%)]'
	touch $@

$(VENV)/.spark: $(VENV)/.dev

.peers: benchmarks/requirements.txt $(VENV)/.app
	$(BIN)/pip install --quiet --upgrade --no-deps --target $@ --requirement $<
	touch $@
