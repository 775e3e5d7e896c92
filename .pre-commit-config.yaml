# These hooks use the tools in .venv, so that they have the versions in constraints.txt.
# Activate that environment before you commit.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types_or: [python, pyi, jupyter]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types_or: [python, pyi, jupyter, markdown]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^(gscan_env|agents)/
        pass_filenames: false
      - id: trim-results
        name: trim the committed results
        entry: python benchmarks/trim_results.py
        language: system
        files: ^benchmarks/results/
        pass_filenames: false
