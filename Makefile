# `make demo` and `make test` need only Python 3.11 or later. Each first sets up .venv, if it must.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
INSTALL := $(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --no-deps

.PHONY: demo test lint install pins wheels

demo: $(READY)
	$(BIN)/rlm ask "What is the total sales amount across all regions?" fixtures/scattered-data.txt --verbose

test: $(READY)
	$(BIN)/pytest -q

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(READY)

# Keeps each pin that pyproject.toml still allows. `make pins UPGRADE=--upgrade` takes the newest.
pins: $(READY)
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--system-certs --no-header --no-annotate --quiet --output-file requirements.txt $(UPGRADE)

# Only resolves: nothing is installed or run.
wheels: $(READY)
	for platform in aarch64-apple-darwin x86_64-apple-darwin aarch64-manylinux_2_28 x86_64-pc-windows-msvc; do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile pyproject.toml --python-version 3.11 --system-certs \
			--python-platform $$platform --only-binary :all: --quiet >/dev/null || exit 1; \
	done

$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rlm needs Python 3.11 or later: try make PYTHON=python3.13")'
	@echo "Installing the pinned libraries into $(VENV). This takes a minute or two, once."
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint requirements.txt uv
	$(INSTALL) --compile-bytecode --requirements requirements.txt
	$(INSTALL) --no-build-isolation --editable .
	$(BIN)/python -m compileall -q rlm sandbox tools
	touch $@
