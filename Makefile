PYTHON ?= $(shell command -v python3.11 || command -v python3)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate
DENO := DENO_NO_UPDATE_CHECK=1 $(BIN)/deno --quiet
PACKAGES := analysis cli experiment modeling stimuli study
PLAYER := experiment/frontends/web/player/*.js

.PHONY: demo test quick faults check check-install check-wheels bench lock

demo: .venv/base.done
	$(BIN)/sortal demo demo

# OpenBLAS's idle threads otherwise spin after each call, on a core that another test could use.
test quick faults: export OPENBLAS_THREAD_TIMEOUT = 4

# The tests start hundreds of processes. Where Python keeps no bytecode, each would compile anew.
test: .venv/dev.done
	@sh .ci/system-packages
	$(BIN)/python -m compileall -q $(PACKAGES)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

quick: .venv/dev.done
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -q -m "not (slow or window or browser)"

# `make test` fails and kills each command and session at a sample of points. This tries them all.
faults: .venv/dev.done
	SORTAL_FULL_SWEEPS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 \
		tests/cli/test_all_or_nothing.py tests/experiment tests/analysis/test_papers.py \
		tests/analysis/test_findings.py tests/analysis/test_recognition.py \
		tests/analysis/test_scaling.py

check: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	sh .ci/check-package $(BIN)
	$(DENO) lint $(PLAYER) tests/*.js
	$(DENO) fmt --check $(PLAYER) tests/*.js
	$(DENO) check $(PLAYER)

check-install: $(BIN)/uv
	sh .ci/check-install $(BIN)

check-wheels: $(BIN)/uv
	sh .ci/check-wheels $(BIN)

# pylace needs an older pyarrow than PsychoPy brings, so the comparison has its own environment.
bench: .venv/dev.done
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/bench
	$(BIN)/uv pip install --quiet --python .venv/bench/bin/python -r locks/bench.txt --editable .
	.venv/bench/bin/python benchmarks/sampler.py
	$(BIN)/python benchmarks/learners.py
	$(BIN)/python benchmarks/batches.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/session.py
	$(BIN)/python benchmarks/durations.py
	$(BIN)/python benchmarks/scanner.py
	$(BIN)/python benchmarks/server.py
	$(BIN)/python benchmarks/browser_timing.py
	$(BIN)/python benchmarks/browsers.py

lock: $(BIN)/uv
	$(LOCK) pyproject.toml --all-extras --group dev -o locks/dev.txt
	$(LOCK) pyproject.toml --constraint locks/dev.txt -o locks/base.txt
	$(LOCK) pyproject.toml --group bench -o locks/bench.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.13.15

.venv/%.done: locks/%.txt pyproject.toml | $(BIN)/uv
	$(INSTALL) --compile-bytecode -r $<
	$(INSTALL) --no-deps --editable .
	touch $@
