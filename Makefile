# Each target sets up .venv by itself, from the versions in constraints.txt.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: book test lab reproduce model benchmark

book: .venv/installed
	$(BIN)/serlib book $(BOOK_OPTIONS)

test: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest

lab: .venv/installed
	$(INSTALL) --editable '.[lab]'
	$(BIN)/jupyter lab notebooks

reproduce: .venv/installed
	$(BIN)/serlib reproduce

model: .venv/installed
	$(BIN)/python -m serlib.recognition.shipping

benchmark: .venv/installed
	$(BIN)/python -m benchmarks --store

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) --editable '.[test]'
	touch $@
