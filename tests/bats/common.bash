bats_require_minimum_version 1.5.0
ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
VENV=$(cd "$ROOT" && realpath "${VENV:-.venv}")
export VENV WEAKLINK_CACHE=$BATS_RUN_TMPDIR/cache
unset MAKEFLAGS MAKELEVEL ARGS GITHUB_STEP_SUMMARY GITHUB_ACTIONS

# On a laptop a missing tool skips a test. In CI it fails it.
needs() {
    "$@" >/dev/null 2>&1 && return
    [ -n "${CI:-}" ] || skip "needs: $*"
    echo "needs: $*"
    return 1
}

needs_a_lab() { needs test "$(id -u)" -eq 0 && needs command -v openvpn && needs command -v iperf3; }

in_checkout() { make --silent --no-print-directory -C "$ROOT" "$@"; }
