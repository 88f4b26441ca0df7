PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH):$(CURDIR)/.tools/bin

.PHONY: demo test lint lowest benchmark

demo: .venv/.installed
	$(BIN)/tagtide demo

test: lint lowest
	sh .ci/install-programs
	$(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The demo, on the lowest version of each dependency that pyproject.toml allows.
lowest: .venv/.installed-test
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .tools/lowest
	$(BIN)/uv pip install --quiet --python .tools/lowest --resolution lowest-direct --editable .
	TAGTIDE_CACHE_DIR=.tools/lowest/cache .tools/lowest/bin/tagtide demo

# make benchmark CORPORA=path/to/corpora
benchmark: .venv/.installed-benchmark
	sh .ci/install-programs redis-server
	$(BIN)/python -m benchmarks.peers $(CORPORA)

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("tagtide needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing tagtide into .venv"
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q -x templates daemon plugins
	touch $@

.venv/.installed-%: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
