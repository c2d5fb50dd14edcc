PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# The tests start many processes, and each would otherwise compile the whole project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test lint

demo: install
	$(BIN)/stopfirst demo $(ARGS)

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadfile --junitxml .reports/sqlite.xml $(ARGS)
	$(BIN)/pytest -q -n 2 --dist loadfile --junitxml .reports/postgresql.xml --database postgresql $(ARGS)

lint: export STOPFIRST_HOME := $(CURDIR)/.venv/lint-workspace
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Stop-First needs Python 3.11 or later. Name one with PYTHON=python3.11.")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with the development tools."
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/installed
