PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The `compiler` extra is large and slow to start, so it is only for hosts with no compiler.
COMPILER_EXTRA := $(if $(shell command -v g++ || command -v clang++),,compiler)
CXX_FILES = $(shell find src examples benchmarks -name '*.h' -o -name '*.cpp' 2>/dev/null)
NATIVE := src/tilewright/native
JOBS ?= $(shell nproc)
# In the order of tests/conftest.py, not by the number of tests in a file.
PARALLEL_PYTEST := $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder
comma := ,
# planner_zigzag.py and planner_energy.py are left out: they need ZigZag, and much time.
# So is torch_launches.py, which needs torch.
BENCHMARKS := emulation registers matmul compile_time vector_calls whole_commands allocations threads profile_speed \
	planner_scale planner_accuracy planner_accuracy_950 profile_accuracy_950 generated silicon/accuracy

.PHONY: demo test test-clang test-torch lint format benchmarks sanitize warnings

demo: $(VENV)/.installed
	$(BIN)/tilewright demo

test: $(VENV)/.installed-dev
	$(PARALLEL_PYTEST)

# The runtime, its checks and the instrumentation, built by the other compiler.
test-clang: $(VENV)/.installed-dev
	TILEWRIGHT_CXX=clang++ $(PARALLEL_PYTEST) tests/native tests/findings tests/run/program \
		tests/build/test_compile_errors.py tests/build/test_user.py::test_a_float_may_be_passed_for_a_half \
		--ignore tests/findings/mutation

# The tests that need the `torch` extra. To have its CPU build, install that into the environment first.
test-torch: $(VENV)/.installed-dev
	$(BIN)/pip install --quiet --editable ".[torch]" ninja
	$(PARALLEL_PYTEST) tests/toolkit/with_torch tests/cases/test_task.py tests/cases/test_torch_references.py
	$(BIN)/pytest tests/generate -k module

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(CXX_FILES) </dev/null

format: $(VENV)/.installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(CXX_FILES) </dev/null
	$(BIN)/python docs/supported.py
	$(BIN)/python tests/support/translations.py

# Runs them all, and fails if any missed a target. Other work on the machine spoils the wall times.
benchmarks: $(VENV)/.installed-dev
	@status=0; for name in $(BENCHMARKS); do \
		echo "== $$name"; $(BIN)/python benchmarks/$$name.py || status=1; \
	done; exit $$status

# Slower checks of the native code, to run after changing it.
sanitize: $(VENV)/.installed-dev
	TILEWRIGHT_CXX=$(CURDIR)/.ci/sanitizing-g++ ASAN_OPTIONS=detect_leaks=0 \
		$(PARALLEL_PYTEST) tests/native tests/findings

# For Arm: make warnings CXX=aarch64-linux-gnu-g++
warnings:
	find $(NATIVE) -name '*.cpp' -printf '%h\n' | sort -u | CXX="$(CXX)" xargs -P "$(JOBS)" -n 1 .ci/warnings

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".$(if $(COMPILER_EXTRA),[$(COMPILER_EXTRA)])"
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev$(if $(COMPILER_EXTRA),$(comma)$(COMPILER_EXTRA))]"
	touch $@ $(VENV)/.installed
