ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

# Many tests start a process. Without cached bytecode, each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test lint pytest docs check-install

setup: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[agents,llm,inspect,minari,notebook,slurm,dev,docs]'
	touch $@

demo: setup
	$(BIN)/gscan demo

test: setup
	$(MAKE) --jobs 2 lint pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: setup
	$(BIN)/pytest --numprocesses 2 --dist worksteal

docs: setup
	$(BIN)/mkdocs build

# Installs in new environments outside the checkout. It takes a few minutes.
check-install: setup
	PYTHON=$(PYTHON) tests/check_install.sh
