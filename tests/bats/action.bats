#!/usr/bin/env bats
load common

setup() {
    needs_a_lab
    cd "$BATS_TEST_TMPDIR" || return
    git init --quiet origin
    mkdir origin/ci
    printf 'cpu: gx-412tc\nconfig: ../server.conf\nseconds: 0.7\n' >origin/ci/gate.yaml
    printf 'server 10.8.0.0 255.255.255.0\ndev tun\ndata-ciphers AES-128-GCM\n' >origin/server.conf
    commit
    export GATE_BASE_REF GATE_SCENARIO=ci/gate.yaml GITHUB_OUTPUT=$PWD/outputs GITHUB_STEP_SUMMARY=$PWD/summary
    export RUNNER_TEMP=$PWD BACKEND=netns
    GATE_BASE_REF=$(git -C origin rev-parse HEAD)
}

commit() {
    git -C origin add --all
    git -C origin -c user.name=test -c user.email=test@example.invalid commit --quiet --allow-empty --message change
}

check_out() { # as actions/checkout does: the base is not in it
    commit
    git clone --quiet --depth=1 "file://$PWD/origin" checkout
    cd checkout || return
}

@test "a pull request that slows the config fails" {
    sed -i 's/AES-128-GCM/DES-EDE3-CBC/; $a shaper 100000' origin/server.conf
    check_out
    run -1 "$ROOT/scripts/action.sh"
    grep -x verdict=regression "$GITHUB_OUTPUT"
    grep "cannot be tested: shaper (server.conf:4)" "$GITHUB_STEP_SUMMARY"
    grep '"unit": "Mbit/s"' "$(sed -n 's/^benchmark=//p' "$GITHUB_OUTPUT")"
    grep "<failure" "$(sed -n 's/^folder=//p' "$GITHUB_OUTPUT")/junit.xml"
    [ -z "$(git status --porcelain)" ]
}

@test "an inconclusive gate fails, unless told only to warn" {
    echo 'verb 5' >>origin/server.conf
    check_out
    run -4 "$ROOT/scripts/action.sh"
    GATE_FAIL_ON_INCONCLUSIVE=false run -0 "$ROOT/scripts/action.sh"
    [[ $output == *"::warning title=weaklink::The gate was inconclusive"* ]]
    [ "$(grep -c -x verdict=inconclusive "$GITHUB_OUTPUT")" -eq 2 ]
    run ! grep benchmark= "$GITHUB_OUTPUT"
}

@test "inputs stay text, and no code of the checkout runs" {
    mkdir origin/weaklink
    echo 'open("made", "w")' >origin/weaklink/__init__.py
    check_out
    GATE_THRESHOLD='5; touch made' run -2 "$ROOT/scripts/action.sh"
    [[ $output == *"cannot be read"* && ! -e made ]]
    grep -x verdict=error "$GITHUB_OUTPUT"
}

@test "a set-up that fails still sets the verdict" {
    check_out
    VENV=$PWD/nowhere PYTHON=false run -3 "$ROOT/scripts/action.sh"
    [ "$(cat "$GITHUB_OUTPUT")" = verdict=error ]
}
