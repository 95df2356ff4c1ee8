PYTHON ?= python3
BIN := .venv/bin
PACKAGES := $(wildcard packages/*)

.PHONY: demo test slow weights schemas

demo: .venv/.runs
	$(BIN)/scenekit demo --out demo

test: .venv/.checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

slow: .venv/.checks
	$(BIN)/tox

weights: .venv/.runs
	$(BIN)/scenekit train hgn --data builtin:12000 --config packages/scenekit-hgn/shipped.yaml --steps 9000 \
		--device cpu --out runs/shipped-hgn --resume
	cp runs/shipped-hgn/run.json runs/shipped-hgn/weights.safetensors packages/scenekit-hgn/src/scenekit_hgn/weights/

schemas: .venv/.runs
	for kind in scene plan graph; do $(BIN)/scenekit schema $$kind > docs/schemas/$$kind.schema.json; done

.venv/.runs: constraints.txt $(PACKAGES:%=%/pyproject.toml)
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet --constraint constraints.txt $(PACKAGES:%=--editable %)
	touch $@

.venv/.checks: .venv/.runs pyproject.toml
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --group dev
	touch $@
