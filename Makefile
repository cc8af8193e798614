PYTHON ?= python3
PORT ?= 5005
# One more than CI has cores, since many tests wait on a timer or a server.
WORKERS ?= 3
BIN := $(CURDIR)/.venv/bin
BIOME := node_modules/.bin/biome
EXTRAS := azure gcs kafka llamaindex local mongodb parquet plots postgresql rabbitmq redis

.PHONY: install run test lint format bench lock readers

install: .venv/.installed

.venv/.installed: pyproject.toml requirements.lock
	test -x "$(BIN)/uv" || { $(PYTHON) -m venv .venv && "$(BIN)/pip" install --quiet --constraint requirements.lock uv; }
	"$(BIN)/uv" pip install --quiet --python "$(BIN)/python" --requirements requirements.lock --editable .
	touch $@

# The linter of the pages' scripts, and the accessibility checker.
node_modules/.installed: $(wildcard package.json package-lock.json)
	npm ci --silent
	touch $@

run: install
	cd examples/bike_shop && "$(BIN)/rejoinder" train && "$(BIN)/rejoinder" run --enable-api --inspect -p $(PORT)

test: install $(if $(shell command -v npm),node_modules/.installed)
	"$(BIN)/pytest" -n $(WORKERS) --dist loadfile --no-loadscope-reorder

lint: install node_modules/.installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	$(BIOME) check --error-on-warnings
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

format: install node_modules/.installed
	"$(BIN)/ruff" check --fix .
	"$(BIN)/ruff" format .
	$(BIOME) check --write

# RASA=/path/to/bin/rasa measures real Rasa beside us. ONLY=name runs one benchmark.
bench: install
	"$(BIN)/python" -m benchmarks.report $(if $(RASA),--rasa "$(RASA)") $(if $(ONLY),--only $(ONLY))

# After a change to shared/rejoinder/training/local/phrases/. It takes a few minutes.
readers: install
	"$(BIN)/python" -m rejoinder.training.local.readers

lock:
	"$(BIN)/uv" pip compile pyproject.toml --group dev $(addprefix --extra ,$(EXTRAS)) --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file requirements.lock
	npm install --silent --package-lock-only
