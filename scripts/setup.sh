#!/bin/sh
# Usage: setup.sh python|lab|test|lint|kernel|hosts
# Makes the Python environment, and sees to the system packages that the purpose needs: as root on
# Debian or Ubuntu it installs them, and otherwise it prints the command. Quiet when all is there.
# It keeps to what macOS's own sh and tools accept.
set -eu
purpose=$1
cd "$(dirname "$0")/.."
python=${PYTHON:-python3} venv=${VENV:-.venv} backend=${BACKEND:-auto}
PATH=$PATH:${SYSTEM_PATH-/usr/local/sbin:/usr/sbin:/sbin}
needed='' wanted='' uses_docker=''

have() { command -v "$1" >/dev/null 2>&1; }
# Each argument is PROGRAM=PACKAGE. Without what is only wanted, some things are skipped.
need() { for pair in "$@"; do have "${pair%=*}" || needed="$needed ${pair#*=}"; done; }
want() { for pair in "$@"; do have "${pair%=*}" || wanted="$wanted ${pair#*=}"; done; }

have_image() { docker image inspect "$1" >/dev/null 2>&1; }
is_root() { [ "$(id -u)" -eq 0 ]; }
is_new_enough() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; }

find_python() {
    others=
    [ "$python" != python3 ] || others="python3.14 python3.13 python3.12 python3.11 python3.10"
    # shellcheck disable=SC2086 # a list of words
    for python in "$python" $others; do
        ! is_new_enough "$python" || return 0
    done
    echo "weaklink needs Python 3.10 or later. On macOS, run: brew install python" >&2
    echo "If you have one already, name it: make PYTHON=/path/to/python3 ..." >&2
    exit 3
}

find_docker_packages() {
    uses_docker=yes
    # Where no registry answers, the image's base is bootstrapped instead.
    if have mmdebstrap || have_image weaklink-node || have_image debian:bookworm-slim; then
        return 0
    fi
    echo "Fetching Debian's image, which the lab's is built on." >&2
    docker pull debian:bookworm-slim >/dev/null 2>&1 || need mmdebstrap=mmdebstrap
}

find_packages() {
    if [ ! -x "$venv/bin/python" ]; then
        find_python
        "$python" -c 'import ensurepip' 2>/dev/null || needed=" ${python##*/}-venv"
    fi
    [ "$purpose" != python ] || return 0
    # On other systems, weaklink itself says what a lab lacks, in their own terms.
    [ -e /etc/debian_version ] || [ "$purpose" != lab ] || return 0

    netns_tools="openvpn=openvpn iperf3=iperf3 ip=iproute2 ping=iputils-ping nft=nftables openssl=openssl"
    delay_tool=wirefilter=vde-wirefilter # only a kernel without netem needs it
    # shellcheck disable=SC2086 # a list of words
    if [ "$backend" != netns ] && docker info >/dev/null 2>&1; then
        find_docker_packages
        [ "$purpose" = lab ] || want $netns_tools $delay_tool
    elif [ "$purpose" != lab ]; then
        want $netns_tools $delay_tool
    elif [ "$backend" = netns ] || { [ "$backend" = auto ] && is_root; }; then
        need $netns_tools
        want $delay_tool
    fi
    case $purpose in
    test)
        need bats=bats
        want cc=gcc git=git busybox=busybox
        have google-chrome || want chromium=chromium
        [ -e /usr/include/openssl/evp.h ] || wanted="$wanted libssl-dev"
        [ -e /usr/include/mbedtls/pk.h ] || wanted="$wanted libmbedtls-dev"
        ;;
    lint) need shellcheck=shellcheck ;;
    kernel | hosts)
        need qemu-system-x86_64=qemu-system-x86 mmdebstrap=mmdebstrap mke2fs=e2fsprogs ssh=openssh-client git=git
        [ -e /usr/share/keyrings/debian-archive-keyring.gpg ] || needed="$needed debian-archive-keyring"
        ;;
    esac
    [ "$purpose" != hosts ] || need qemu-system-aarch64=qemu-system-arm qemu-aarch64-static=qemu-user-static \
        update-binfmts=binfmt-support arch-test=arch-test
}

install_packages() {
    [ -n "$needed$wanted" ] || return 0
    if is_root && have apt-get; then
        echo "Installing system packages:$needed$wanted" >&2
        apt-get update -qq >&2 || true # one dead third-party source must not stop this
        # shellcheck disable=SC2086 # a list of words
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $needed $wanted >/dev/null
        return
    fi
    echo "Some system packages are missing. On Debian or Ubuntu, run:" >&2
    echo "  sudo apt-get install -y$needed$wanted" >&2
    [ -z "$needed" ] || exit 3
}

# It needs no library, so it can run while those are installed. If it fails, the first run tries again, and says why.
build_image() {
    PYTHONPATH=src "$venv/bin/python" -c '
import contextlib
from weaklink.errors import WeaklinkError
from weaklink.lab.image import stock_image
with contextlib.suppress(WeaklinkError, KeyboardInterrupt):
    stock_image()'
}

make_environment() {
    extra='' stamp=$venv/.installed
    case $purpose in test | lint | kernel | hosts) extra='[dev]' stamp=$venv/.installed-dev ;; esac
    state="$PWD $(cksum <pyproject.toml)"
    [ "$(cat "$stamp" 2>/dev/null)" != "$state" ] || return 0

    echo "Installing Python libraries into $venv. This happens once, and takes about half a minute." >&2
    [ -x "$venv/bin/python" ] || "$python" -m venv "$venv"
    # Python compiles what it uses on first import, unless told to write no bytecode: then every start would.
    compile=--no-compile
    [ -z "${PYTHONDONTWRITEBYTECODE:-}" ] || compile=--compile
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check $compile --editable ".$extra" >&2 &
    pip=$!
    trap 'kill $pip; exit 130' INT TERM
    [ -z "$uses_docker" ] || build_image
    wait $pip
    trap - INT TERM
    echo "$state" | tee "$venv/.installed" >"$stamp"
    if is_root && [ -n "${SUDO_UID:-}" ]; then
        chown -hR "$SUDO_UID:${SUDO_GID:-$SUDO_UID}" "$venv"
    fi
}

# Debian does not package it.
install_actionlint() {
    if have actionlint || [ -x "$venv/actionlint/bin/actionlint" ]; then
        return 0
    elif have micromamba; then
        micromamba create --quiet --yes --prefix "$(cd "$venv" && pwd)/actionlint" --channel conda-forge actionlint >&2
    else
        have go || { needed=" golang-go" wanted='' && install_packages; }
        GOBIN=$(cd "$venv" && pwd)/actionlint/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
    fi
}

# The arm64 guest is built through qemu-user.
prepare_for_guests() {
    arch-test arm64 >/dev/null || update-binfmts --enable qemu-aarch64
}

find_packages
install_packages
make_environment
[ "$purpose" != lint ] || install_actionlint
[ "$purpose" != hosts ] || prepare_for_guests
