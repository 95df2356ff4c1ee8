PYTHON ?= python3
BIN := .venv/bin
PACKAGES := $(wildcard packages/*)
WEIGHTS := packages/scenekit-hgn/src/scenekit_hgn/weights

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

# hgn starts from the shipped parts, so those come first.
weights: .venv/.runs
	rm -rf runs/shipped-parts runs/shipped-hgn
	$(BIN)/scenekit train parts --data furniture:7500 --steps 19000 --device cpu --out runs/shipped-parts
	cp runs/shipped-parts/run.json runs/shipped-parts/weights.safetensors $(WEIGHTS)/parts/
	$(BIN)/scenekit train hgn --data builtin:12000 --config packages/scenekit-hgn/shipped.yaml --steps 10000 \
		--device cpu --out runs/shipped-hgn
	cp runs/shipped-hgn/run.json runs/shipped-hgn/weights.safetensors $(WEIGHTS)/hgn/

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
