# Each target installs what it needs into VENV. With `VENV=`, it installs nothing and uses PYTHON's own packages.
PYTHON ?= python3
VENV ?= .venv
# Installed before the rest unless a torch is already there, so that the build can be chosen:
#   make test TORCH='torch --index-url https://download.pytorch.org/whl/cpu'
TORCH ?= torch==2.13.0

BIN := $(if $(VENV),$(VENV)/bin/)
PY := $(if $(VENV),$(BIN)python,$(PYTHON))
MESHCORR := $(PY) -m meshcorr
SCRIPT := PYTHONPATH=.$${PYTHONPATH:+:$$PYTHONPATH} $(PY)
installed = $(if $(VENV),$(VENV)/.installed-$(1))

.PHONY: help test quick faults fuzz lint demo pictures reference sample-data human-model head-model hand-model quadruped-model character-model bench gpu-check
.NOTPARALLEL:

help:
	@echo 'make demo         match and retexture sample bodies, then train and evaluate MoNet, into demo/'
	@echo 'make test         run the tests'
	@echo 'make quick        run the tests of the stages, and a few of whole commands, in under a minute'
	@echo 'make faults       run the tests of faults, with 50 kills of each command'
	@echo 'make fuzz         feed each parser random input for ten minutes [ONLY=obj]'
	@echo 'make lint         check style, types and the layering of imports'
	@echo 'make bench        measure against the peers: FAUST= FAUST_R= TOSCA_R= TEXTURED= MNIST= SPECIMENS= (folders) [ONLY=topic,topic]'
	@echo 'make gpu-check    compare CUDA with the CPU, and time both [DEVICE=cpu tries the check itself]'
	@echo 'make pictures     render the pictures in the README and the docs'
	@echo 'make reference    write docs/cli.md from the help of the commands'
	@echo 'make sample-data  generate sample_data/ again'
	@echo 'make human-model  train the shipped model again; ten minutes on an H100, and goes on where it stopped'
	@echo 'make head-model   likewise, with ICT= (the folder of ICT-FaceKit); and hand-model'
	@echo 'make quadruped-model  likewise, in about 20 minutes of one core; and character-model'

test: $(call installed,dev)
	$(PY) -m pytest

# What is left out starts processes, trains for long or draws.
QUICK := $(addprefix tests/,core evaluate formats functional_maps geometry graphs preprocess refine transfer) \
	$(addprefix tests/models/test_,$(addsuffix .py,diffusion graph_operators loss operators)) \
	$(addprefix tests/workflows/test_,$(addsuffix .py,info matching registration scoring)) tests/test_docs.py \
	$(addprefix --ignore=tests/,core/test_jit.py formats/meshes/test_limits.py geometry/test_numbering.py)

quick: $(call installed,dev)
	$(PY) -m pytest $(QUICK)

faults: $(call installed,dev)
	KILLS=50 $(PY) -m pytest tests/faults -rP

fuzz: $(call installed,fuzz)
	$(SCRIPT) tests/fuzz/run.py $(ONLY)

lint: $(call installed,dev)
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(BIN)lint-imports

BODIES := sample_data/bodies
RETARGET := $(MESHCORR) retarget-texture $(BODIES)/body_21.ply --from sample_data/textured/reference.obj

demo: $(call installed,base)
	$(MESHCORR) match $(BODIES)/body_21.ply $(BODIES)/body_22.ply -o demo/body_21_to_body_22.txt --overwrite
	$(RETARGET) --model human -o demo/body_21.glb --overwrite
	$(MESHCORR) preprocess sample_data -o demo/cache --overwrite
	$(MESHCORR) train demo/cache -o demo/monet.model --arch monet --train 0-19 --minutes 2 --overwrite
	$(MESHCORR) eval demo/cache --model demo/monet.model --curves -o demo/curves.png --overwrite
	$(RETARGET) --model demo/monet.model -o demo/body_21.obj --overwrite

pictures: $(call installed,base)
	$(SCRIPT) docs/images/render.py

reference: $(call installed,base)
	$(SCRIPT) docs/cli.py

sample-data: $(call installed,bodies)
	$(MESHCORR) synthesize bodies -o sample_data --count 24 --same-triangles --overwrite

HUMAN := build/human

$(HUMAN)/bodies/body_1999.ply: | $(call installed,bodies)
	$(MESHCORR) synthesize bodies -o $(HUMAN) --count 2000 --seed 1 --same-triangles --overwrite

human-model: $(HUMAN)/bodies/body_1999.ply
	$(MESHCORR) train $(HUMAN) -o $(HUMAN).model --arch diffusion-large --reference $(HUMAN)/textured/reference.obj \
		--parts --batch 8 --epochs 98 --resume
	$(PY) -m meshcorr.train.shipping $(HUMAN).model meshcorr/data/human.model

# $(call trained,NAME,EPOCHS[,OPTIONS]) trains on the shapes in build/NAME, and ships the result.
define trained
$(MESHCORR) train build/$(1) -o build/$(1).model --arch diffusion-compact --parts --epochs $(2) \
	$(or $(3),--batch 8) --validation none --resume
$(PY) -m meshcorr.train.shipping build/$(1).model meshcorr/data/$(1).model
endef

build/head/shapes/head_2189.ply: | $(call installed,bodies)
	$(MESHCORR) synthesize heads -o build/head --source "$(ICT)" --count 2190 --seed 1 --overwrite

head-model: build/head/shapes/head_2189.ply
	$(call trained,head,38)

build/hand/shapes/hand_3521.ply: | $(call installed,bodies)
	$(MESHCORR) synthesize hands -o build/hand --count 3522 --seed 1 --overwrite

hand-model: build/hand/shapes/hand_3521.ply
	$(call trained,hand,23)

build/%/made: | $(call installed,base)
	$(MESHCORR) synthesize $*s -o build/$* --count 1000 --seed 1 --overwrite
	touch $@

quadruped-model: build/quadruped/made
	$(call trained,quadruped,4,--init human --batch 2)

character-model: build/character/made
	$(call trained,character,3,--init human --batch 2)

# Silent, so that the output is the table alone. A shell leaves the ~ in FAUST=~/data as it is, so run.py expands it.
bench: $(call installed,bench)
	@$(SCRIPT) tests/benchmarks/run.py --faust "$(FAUST)" --faust-r "$(FAUST_R)" --tosca-r "$(TOSCA_R)" \
		--textured "$(TEXTURED)" --mnist "$(MNIST)" --specimens "$(SPECIMENS)" --only "$(ONLY)"

gpu-check: $(call installed,base)
	@$(SCRIPT) tests/benchmarks/gpu_check.py $(if $(DEVICE),--device $(DEVICE))

ifneq ($(VENV),)
$(BIN)pip:
	$(PYTHON) -m venv $(VENV)

REQUIREMENTS := import sys, tomllib; \
	project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	print(*{"base": project["dependencies"], **project["optional-dependencies"]}[sys.argv[1]], sep="\n")

install = $(PY) -c '$(REQUIREMENTS)' $(1) > $@.txt && $(PY) -m pip install --quiet --requirement $@.txt

# meshcorr is installed once and apart from its requirements: `pip install -e .` would remove it and put it back at
# every change to pyproject.toml, under whatever is running from this environment.
$(call installed,base): pyproject.toml | $(BIN)pip
	$(PY) -m pip show --quiet torch 2> /dev/null || $(PY) -m pip install $(TORCH)
	@$(call install,base)
	test -x $(BIN)meshcorr || $(PY) -m pip install --no-deps --editable .
	@mv $@.txt $@

$(foreach extra,dev bench bodies fuzz,$(call installed,$(extra))): $(call installed,%): $(call installed,base)
	@$(call install,$*)
	@mv $@.txt $@
endif
