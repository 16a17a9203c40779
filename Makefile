PYTHON ?= python3
GAME ?= tritium
ARGS ?=
VENV := .venv
BIN := $(VENV)/bin
INSTALL := -m pip install --quiet --constraint constraints.txt

.PHONY: train play test test-integrations bench

train: $(VENV)/.installed
	$(BIN)/hexzero train $(GAME) $(ARGS)

play: $(VENV)/.installed
	$(BIN)/hexzero play $(GAME) $(ARGS)

test: $(VENV)/.test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python tests/page/chromium.py
	$(BIN)/pytest --numprocesses 2 --dist worksteal -rs

# These libraries' pins conflict with ours and with each other's, so each has its own environment.
LIBRARIES_sb3 := sb3-contrib==2.9.2
LIBRARIES_tianshou := tianshou==2.1.0
LIBRARIES_torchrl := torchrl==0.15.0
LIBRARIES_rllib := "ray[rllib]==2.61.0"
LIBRARIES_agilerl := agilerl==2.58.0 peft

test-integrations: $(addprefix test-integration-,sb3 tianshou torchrl rllib agilerl)

test-integration-%: $(VENV)-%/.installed
	$(VENV)-$*/bin/python -c "import $(subst sb3,sb3_contrib,$(subst rllib,ray.rllib,$*))"
	$(VENV)-$*/bin/pytest tests/integrations -k "$* or plain" -rs

.PRECIOUS: $(VENV)-%/.installed
$(VENV)-%/.installed: pyproject.toml Makefile
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet torch==2.13.0 pytest hypothesis $(LIBRARIES_$*) --editable .
	touch $@

bench: $(VENV)/.installed
	$(BIN)/python $(INSTALL) --editable ".[bench]"
	$(BIN)/python benchmarks/speed.py $(ARGS)

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hexenvs needs Python 3.11 or newer; try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV); this takes a few minutes the first time."
	$(BIN)/python $(INSTALL) --editable .
	touch $@

$(VENV)/.test-installed: $(VENV)/.installed
	$(BIN)/python $(INSTALL) --editable ".[dev,openspiel,ray,render,tensorboard]" sb3-contrib
	touch $@
