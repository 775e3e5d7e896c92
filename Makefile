PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test check-install

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[agents,llm,minari,notebook,slurm,dev]'
	touch $@

demo: setup
	$(BIN)/gscan demo

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2

# Installs from a wheel and from a git URL, outside the checkout. It takes a few minutes.
check-install: setup
	PYTHON=$(PYTHON) tests/check_install.sh
