PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-windows lint docs bench torture soak

demo: .venv/.demo
	$(BIN)/python examples/process_files.py $(FOLDER)

test: .venv/.test
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

test-windows:
	PYTHON=$(PYTHON) .ci/windows $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32

docs: .venv/.docs
	$(BIN)/pdoc asyncjobs asyncjobs.testing asyncjobs.web --no-show-source -o build/reference

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(ARGS)

torture: .venv/.test
	$(BIN)/python -m tests.torture $(ARGS)

soak: .venv/.test
	$(BIN)/python -m tests.torture.soak $(ARGS)

.venv/.demo: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=26.2.2"
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# Each dependency group of pyproject.toml, with all extras.
.venv/.test .venv/.docs .venv/.bench: .venv/.%: .venv/.demo
	$(BIN)/python -m pip install --quiet --editable ".[postgres,web,otel]" --group $*
	touch $@
