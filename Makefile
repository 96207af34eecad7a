# make scenario NAME=quick [BACKEND=docker|netns] [ARGS='--jobs 2']
# make test
PYTHON ?= python3
BACKEND ?= auto
VENV ?= .venv
# These reach the shell as variables, never as part of a command, so any text in them is safe.
override NAME := $(value NAME)
override CPU := $(value CPU)
export NAME CPU BACKEND PYTHON VENV
WEAKLINK = "$$VENV/bin/weaklink"

.PHONY: help scenario list merge doctor validate bench test lint test-kernel test-hosts image setup setup-test clean

help:
	@echo "make scenario NAME=quick   measure a scenario (BACKEND=docker|netns, ARGS='--jobs 2')"
	@echo "make list                  the shipped scenarios and CPUs"
	@echo "make doctor                what this host can do"
	@echo "make image                 the stock image, for a Dockerfile with your own OpenVPN"
	@echo "make validate              emulated figures beside published ones (CPU=pentium4)"
	@echo "make bench                 repeatability, speed and the gate's error rates (ARGS=--help)"
	@echo "make test                  all tests; make lint, test-kernel and test-hosts go further"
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
	"$$VENV/bin/pytest" tests/unit
	"$$VENV/bin/pytest" tests/live
	bats tests/bats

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
	"$$VENV/bin/pytest" -v --durations=0 tests/hosts/test_laptop.py $(ARGS)

test-hosts:
	@scripts/setup.sh hosts
	PATH="$$(cd "$$VENV" && pwd)/compose/bin:$$PATH" "$$VENV/bin/pytest" -v --durations=0 tests/hosts $(ARGS)
