PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: run test lint test-spark test-wheel bench bench-scaling bench-large

run: $(VENV)/.app
	$(BIN)/fairlib

test: $(VENV)/.dev
	$(BIN)/pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-spark: $(VENV)/.spark
	$(BIN)/pytest -m spark

# Install the wheel into a new environment outside the checkout, and run a report and the app from there.
test-wheel: $(VENV)/.dev
	set -e; folder=$$(mktemp -d); trap 'rm -rf "$$folder"' EXIT; \
	$(BIN)/python -m build --outdir "$$folder" .; \
	$(PYTHON) -m venv "$$folder/env"; \
	"$$folder/env/bin/pip" install --quiet --no-compile --constraint requirements.txt "$$folder"/*.whl; \
	cp fairlib/study/tables/berkeley_counts.csv "$$folder"; \
	(cd "$$folder" && env/bin/fairlib report berkeley_counts.csv --target Admit --positive Admitted \
		--protected Gender --count Freq --out report && grep -q "557 of 1,835" report/report.html); \
	FAIRLIB_COMMAND="$$folder/env/bin/fairlib" $(BIN)/pytest tests/app/test_browser.py -k whole_path

bench: $(VENV)/.dev .peers
	PYTHONPATH=.peers $(BIN)/python -m benchmarks.peers
	PYTHONPATH=.peers $(BIN)/python -m benchmarks.in_browser

bench-scaling bench-large: $(VENV)/.app
	$(BIN)/python -m benchmarks.$(@:bench-%=%)

$(VENV)/.app: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --requirement requirements.txt --editable .
	touch $@

$(VENV)/.dev $(VENV)/.spark: $(VENV)/.app
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[$(@:$(VENV)/.%=%)]'
	touch $@

$(VENV)/.spark: $(VENV)/.dev

.peers: benchmarks/requirements.txt $(VENV)/.app
	$(BIN)/pip install --quiet --upgrade --no-deps --target $@ --requirement $<
	touch $@
