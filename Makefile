PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := generation large_app data_apps data_tasks episodes rephrasing batching conversations \
	sessions code_tasks export_report desktop

# Compiling only the modules that get imported, once, saves minutes.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/python -m pip install --quiet --no-compile

.PHONY: demo test pytest types-and-install bench

demo: .venv/base
	$(BIN)/python user_task_generation/user_task_generator.py \
		--primitive-operation ./asset/primitive_operation/bingsearch_primitive_operation.json \
		--composition ./asset/primitive_operation_composition/bingsearch_primitive_operation_composition.json \
		--app-name bingsearch --out-dir ./asset/user_task --num-tasks 10000 \
		--instruction-dropoff-prob-range '[0.1,0.2]' --llm-rephrase-prob-range '[0.9]' \
		--launch-app-instruction-dropoff-prob '[0.6]' --rephraser stub
	@echo "The first five:"
	@$(BIN)/python -c "import itertools, user_task_generation as taskgen; \
		tasks = taskgen.read_tasks('asset/user_task/bingsearch_tasks.json'); \
		print(*(' - ' + task.instruction for task in itertools.islice(tasks, 5)), sep='\n')"
	$(BIN)/taskgen generate retail --num-tasks 1000 --out ./asset/user_task/retail_tasks.json
	$(BIN)/taskgen preview retail --num-tasks 3

# The checks that use one core run beside the tests.
test: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(MAKE) -j 2 pytest types-and-install

pytest: .venv/dev
	$(BIN)/pytest -n 2 --dist loadfile

types-and-install: .venv/dev
	$(BIN)/mypy
	$(BIN)/python .ci/check_install.py

# Every benchmark runs, and the status says whether any failed to.
bench: .venv/dev
	@status=0; for name in $(or $(ONLY),$(BENCHMARKS)); do \
		echo "== $$name"; $(BIN)/python benchmarks/$$name.py || status=1; \
	done; exit $$status

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

# The tests were written against this torch. It goes in first, so that nothing else picks one.
.venv/dev: .venv/base
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable ".[dev]"
	touch $@
