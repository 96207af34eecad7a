#!/bin/sh
# Usage: bootstrap-base.sh TARGET [MMDEBSTRAP_OPTION]...
# Builds a root file system with the lab's packages from this host's own apt mirror, for machines
# that reach no container registry. TARGET is a folder, or a name that ends in .tar.
set -eu
target=$1
shift

# shellcheck disable=SC1091 # the host's own file
suite=$(. /etc/os-release && echo "${VERSION_CODENAME:-}")
# shellcheck disable=SC2016 # apt expands these
sources=$(
    apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
        grep -E " $suite(-updates|-security)? (main|universe)\$" | sort -u
)
# Other vendors also name their suites after the release; keep the mirrors that serve its updates.
sources=$(echo "$sources" | grep -F "$(echo "$sources" | awk '$3 ~ /-(updates|security)$/ { print $2 }')")
if [ -z "$sources" ]; then
    echo "No Debian or Ubuntu mirror is configured for apt on this host." >&2
    exit 1
fi

echo "$sources" | mmdebstrap --quiet --variant=apt \
    --include="$(paste -s -d, "$(dirname "$0")/packages.txt")" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    --dpkgopt=force-unsafe-io "$@" "$suite" "$target" -
