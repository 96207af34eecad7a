#!/usr/bin/env bash
# The one step of action.yml, which describes the GATE_* variables.
set -euo pipefail
scratch=$(mktemp -d "${RUNNER_TEMP:-/tmp}/weaklink-gate.XXXXXX")
export VENV=${VENV:-${RUNNER_TEMP:-$scratch}/weaklink-venv}
scenario=${GATE_SCENARIO:?Give the action a scenario} base=${GATE_BASE:-} ref=${GATE_BASE_REF:-}
out=${GATE_OUT:-$scratch/run} old_tree=
trap '[ -z "$old_tree" ] || rm -rf "$old_tree"' EXIT
"$(dirname "$0")/setup.sh" lab

# The whole old tree, since a scenario may name a config or a profile. It lies in the working
# directory, because weaklink follows no path out of that.
if [[ -z $base && -f $scenario && ! $ref =~ ^0*$ ]]; then
    if ! commit=$(git rev-parse --quiet --verify --end-of-options "$ref^{commit}"); then
        git fetch --quiet --depth=1 --end-of-options origin "$ref"
        commit=$(git rev-parse FETCH_HEAD)
    fi
    old_tree=$(mktemp -d "$PWD/.weaklink-base.XXXXXX")
    GIT_INDEX_FILE=$scratch/index git read-tree "$commit"
    GIT_INDEX_FILE=$scratch/index git checkout-index --all --prefix="$old_tree/"
    base=$old_tree/$(realpath --no-symlinks --relative-to="$(git rev-parse --show-toplevel)" -- "$scenario")
    [[ -f $base ]] || base=
fi
if [[ -z $base && -z ${GATE_IMAGE:-}${GATE_BASE_IMAGE:-} ]]; then
    echo "::warning title=weaklink::There is no earlier version of the scenario, so it is compared with itself."
fi

status=0
"$VENV/bin/weaklink" gate --backend "${BACKEND:-auto}" --out="$out" --junit="$out/junit.xml" \
    ${GATE_CPU:+"--cpu=$GATE_CPU"} ${GATE_THRESHOLD:+"--threshold=$GATE_THRESHOLD"} ${GATE_BUDGET:+"--budget=$GATE_BUDGET"} \
    ${GATE_IMAGE:+"--image=$GATE_IMAGE"} ${GATE_BASE_IMAGE:+"--base-image=$GATE_BASE_IMAGE"} \
    -- "${base:-$scenario}" "$scenario" || status=$?

verdicts=([0]=pass [1]=regression [4]=inconclusive)
printf 'verdict=%s\nfolder=%s\n' "${verdicts[status]:-error}" "${out//[$'\r\n']/}" >>"${GITHUB_OUTPUT:-/dev/stdout}"
if [[ $status -eq 4 && ${GATE_FAIL_ON_INCONCLUSIVE:-false} != true ]]; then
    echo "::warning title=weaklink::The gate was inconclusive. A larger budget may settle it."
    exit 0
fi
exit "$status"
