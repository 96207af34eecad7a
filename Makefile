# make scenario NAME=quick [BACKEND=docker|netns] [ARGS='--budget 5m']
# make test
PYTHON ?= python3
BACKEND ?= auto
VENV ?= .venv
# These reach the shell as variables, never as part of a command, so any text in them is safe.
override NAME := $(value NAME)
override CPU := $(value CPU)
export NAME CPU BACKEND PYTHON VENV
WEAKLINK = "$$VENV/bin/weaklink"
PYTEST = "$$VENV/bin/pytest"
# ARGS may choose tests of one folder only. pytest then exits 5 in the other.
NONE_MATCHED = [ $$? -eq 5 ]

.PHONY: help scenario list merge doctor validate bench test lint test-slow test-lowest test-kernel test-hosts image setup setup-test clean

help:
	@echo "make scenario NAME=quick   measure a scenario (BACKEND=docker|netns, ARGS='--budget 5m')"
	@echo "make list                  the shipped scenarios and CPUs"
	@echo "make doctor                what this host can do"
	@echo "make image                 the stock image, for a Dockerfile with your own OpenVPN"
	@echo "make validate              emulated figures beside published ones (CPU=pentium4)"
	@echo "make bench                 repeatability, speed and the gate's error rates (ARGS=--help)"
	@echo "make test                  the tests, in minutes; docs/development.md names the slower ones"
	@echo "make clean                 remove the labs of dead runs; results are kept"

scenario:
	@test -n "$$NAME" || { echo "Name a scenario: make scenario NAME=quick. To see them all: make list" >&2; exit 2; }
	@scripts/setup.sh lab
	@$(WEAKLINK) run --backend "$$BACKEND" $(ARGS) -- "$$NAME"

setup:
	@scripts/setup.sh lab

setup-test:
	@scripts/setup.sh test

list merge clean:
	@scripts/setup.sh python
	@$(WEAKLINK) $@ $(ARGS)

image: setup
	@$(WEAKLINK) image

doctor:
	@scripts/setup.sh python
	@$(WEAKLINK) doctor --backend "$$BACKEND"

validate: setup
	@[ -n "$$CPU" ] || $(WEAKLINK) validate --blind
	@$(WEAKLINK) validate --backend "$$BACKEND" --plain-quota $(ARGS) -- $${CPU:+"$$CPU"}

bench: setup-test
	@"$$VENV/bin/python" -m benchmarks --backend "$$BACKEND" $(ARGS)

test: setup-test
	$(PYTEST) tests/unit $(ARGS) || $(NONE_MATCHED)
	$(PYTEST) tests/live $(ARGS) || $(NONE_MATCHED)
	bats tests/bats

test-slow: setup-test
	$(PYTEST) -m slow $(ARGS)

test-lowest: setup-test
	scripts/lowest-versions.sh

lint:
	@scripts/setup.sh lint
	"$$VENV/bin/ruff" check .
	"$$VENV/bin/ruff" format --check .
	"$$VENV/bin/mypy"
	"$$VENV/bin/lint-imports"
	shellcheck .ci/run */*.sh src/weaklink/*/*.sh benchmarks/rounding/docker tests/*/*.sh tests/bats/*.bats tests/bats/*.bash
	PATH="$$PATH:$$VENV/actionlint/bin" actionlint

test-kernel:
	@scripts/setup.sh kernel
	$(PYTEST) -v --durations=0 tests/hosts/test_laptop.py $(ARGS)

test-hosts:
	@scripts/setup.sh hosts
	$(PYTEST) -v --durations=0 tests/hosts $(ARGS)
