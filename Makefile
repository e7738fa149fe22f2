PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs benchmarks results

demo: .venv/.has-plot
	$(BIN)/python examples/quickstart.py

test: .venv/.has-test
	$(BIN)/python -m pytest -q -n auto

lint: .venv/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src

docs: .venv/.has-dev
	$(BIN)/mkdocs build --strict

benchmarks: .venv/.has-dev
	$(BIN)/python -m pytest -q -s benchmarks

# The benchmarks that count and do not time, so that a noisy machine cannot fail them.
results: .venv/.has-dev
	$(BIN)/python -m pytest -q -n auto benchmarks/test_standard.py benchmarks/test_textbook.py \
		benchmarks/test_posterior.py benchmarks/test_continuous.py benchmarks/test_estimates.py \
		benchmarks/test_logs.py -k "not beside and not speed"

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Installs the extra that the file is named after.
.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[$*]"
	touch $@
