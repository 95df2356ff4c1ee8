PYTHON ?= python3
BIN := .venv/bin
PACKAGES := $(wildcard packages/*)

.PHONY: demo test slow docs dist weights schemas

demo: .venv/.runs
	$(BIN)/scenekit demo --out demo

test: .venv/.checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/mkdocs build --strict
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2

slow: .venv/.checks
	$(BIN)/tox

docs: .venv/.checks
	$(BIN)/mkdocs serve

dist: .venv/.checks
	rm -rf dist
	for project in . $(PACKAGES); do $(BIN)/python -m build --outdir dist $$project || exit; done

# $(call ship,PACKAGE,NAME,OPTIONS) trains NAME, and puts the run in its package.
define ship
	rm -rf runs/shipped-$(2)
	$(BIN)/scenekit train $(2) $(3) --device cpu --out runs/shipped-$(2)
	cp runs/shipped-$(2)/run.json runs/shipped-$(2)/weights.safetensors packages/scenekit-$(1)/src/scenekit_$(1)/weights/$(2)/
endef

# hgn starts from the shipped parts and graph3d from the shipped deepsdf, so those come first.
weights: .venv/.runs
	$(call ship,hgn,parts,--data furniture:7500 --steps 19000)
	$(call ship,hgn,hgn,--data builtin:12000 --config packages/scenekit-hgn/shipped.yaml --steps 10000)
	$(call ship,graph3d,atlasnet,--data furniture:1500 --steps 11000)
	$(call ship,graph3d,deepsdf,--data furniture:480 --steps 16000)
	$(call ship,graph3d,graph3d,--data builtin:8000 --steps 4500)
	$(call ship,baselines,sln,--data builtin:2000 --steps 2000)
	$(call ship,baselines,progressive,--data builtin:3000 --steps 3000)
	$(call ship,baselines,atiss,--data builtin:3000 --steps 3500)
	$(call ship,baselines,grains,--data builtin:3000 --steps 2200)
	$(call ship,baselines,deep-priors,--data builtin:3000 --steps 2800)
	$(call ship,baselines,occnet,--data builtin:1500 --steps 2500)
	$(call ship,anchor,anchor,--data builtin:10000 --steps 9000 --set variants=3 --set dropout=0.05 --set weight_decay=0.1 --set stretch=0.08)
	$(call ship,metrics,sgpn,--data builtin:3000 --steps 7275)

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
