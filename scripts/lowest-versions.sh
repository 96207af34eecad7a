#!/bin/sh
# Runs the unit tests with the lowest version of each library that pyproject.toml allows.
# PYTHON must be 3.10 or 3.11, since those versions were not built for later ones.
set -eu
cd "$(dirname "$0")/.."
venv=$(mktemp -d)
trap 'rm -rf "$venv"' EXIT
"${PYTHON:-python3}" -m venv "$venv"
sed -n '/^dependencies = /,/^]/s/^ *"\(.*\)>=\(.*\)",$/\1==\2/p' pyproject.toml >"$venv/lowest.txt"
[ -s "$venv/lowest.txt" ]
"$venv/bin/pip" install --quiet --disable-pip-version-check --constraint "$venv/lowest.txt" --editable '.[dev]'
# A warning that users would see is a failure. Python hides deprecations from them.
"$venv/bin/pytest" tests/unit -W error::UserWarning -W ignore::DeprecationWarning
