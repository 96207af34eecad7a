#!/usr/bin/env bash
# The one step of action.yml. It installs weaklink, whose cli/action.py does the rest.
set -euo pipefail
scratch=$(mktemp -d "${RUNNER_TEMP:-/tmp}/weaklink-step.XXXXXX")
export VENV=${VENV:-${RUNNER_TEMP:-$scratch}/weaklink-venv}
outputs=$scratch/outputs
# shellcheck disable=SC2317 # the trap calls it
hand_over_outputs() {
    [ -s "$outputs" ] || echo verdict=error >"$outputs"
    if [ -n "${GITHUB_OUTPUT:-}" ]; then cat "$outputs" >>"$GITHUB_OUTPUT"; else cat "$outputs"; fi
    rm -rf "$scratch"
}
trap hand_over_outputs EXIT
"$(dirname "$0")/setup.sh" lab
# -I keeps the checkout, which may be a stranger's pull request, off Python's path.
GITHUB_OUTPUT=$outputs "$VENV/bin/python" -I -m weaklink.cli.action
