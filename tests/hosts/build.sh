#!/bin/sh
# Usage: build.sh laptop|engine FOLDER
# Builds a Debian 13 guest: its disk, kernel, initrd and SSH key. Needs root, on Debian or Ubuntu for x86-64.
# The laptop has all that a user's machine has. The engine is arm64, and has only Docker.
set -eu
kind=$1 folder=$2
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
trap 'exit 130' INT TERM
root=$work/root
lab_tools=$(paste -s -d, images/packages.txt)

# On Ubuntu this is empty, and mmdebstrap takes its own default.
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | head -n 1)

debian() { # SUITE TARGET PACKAGES [OPTION]...
    suite=$1 target=$2 packages=$3
    shift 3
    mmdebstrap --quiet --variant=apt --architectures="$architecture" --include="$packages" --dpkgopt=force-unsafe-io \
        --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
        --dpkgopt='path-exclude=/usr/share/man/*' "$@" "$suite" "$target" ${mirror:+"$mirror"}
}

# mmdebstrap gives a hook the root as $1.
# shellcheck disable=SC2016
backports='--setup-hook=sed -n "1s/ trixie / trixie-backports /p" "$1/etc/apt/sources.list" >"$1/etc/apt/sources.list.d/backports.list"'
# shellcheck disable=SC2016
small_initrd='--essential-hook=mkdir -p "$1/etc/initramfs-tools/conf.d" && echo MODULES=list >"$1/etc/initramfs-tools/conf.d/small" &&
    printf "%s\n" virtio_pci virtio_blk ext4 >"$1/etc/initramfs-tools/modules"'
in_guest() { chroot "$root" env -i PATH=/usr/sbin:/usr/bin "$@"; }

build_system() { # PACKAGES
    # No registry can be reached from the guest, so it is given the image that it would pull.
    debian bookworm "$work/base.tar" "$lab_tools" &
    debian trixie "$root" "$1,linux-image-$architecture,initramfs-tools,systemd-sysv,udev,dbus,openssh-server,docker.io,docker-cli" \
        --dpkgopt='path-exclude=*/kernel/drivers/*/*/*' --dpkgopt='path-exclude=*/kernel/sound/*' \
        --dpkgopt='path-include=*/kernel/drivers/net/bonding*' --dpkgopt=force-confold "$backports" "$small_initrd"
    wait $!
    mv "$work/base.tar" "$root/opt"

    echo "$kind" >"$root/etc/hostname"
    printf '127.0.0.1 localhost %s\n' "$kind" >"$root/etc/hosts"
    : >"$root/etc/resolv.conf"
    printf '[Match]\nName=eth0\n[Network]\nAddress=10.0.2.15/24\n' >"$root/etc/systemd/network/ssh.network"
    in_guest systemctl --quiet enable systemd-networkd
    # Under emulation, each of these would cost seconds for nothing.
    in_guest systemctl --quiet mask systemd-networkd-wait-online.service apt-daily.timer apt-daily-upgrade.timer \
        getty.target modprobe@.service ldconfig.service systemd-hwdb-update.service systemd-journal-catalog-update.service \
        podman.service podman-auto-update.service podman-restart.service netavark-dhcp-proxy.service e2scrub_reap.service
    [ ! -d "$root/etc/apparmor.d" ] || find "$root/etc/apparmor.d" -maxdepth 1 -type f -delete
    mkdir -p "$root/etc/docker"
    echo '{"iptables": false, "ip6tables": false}' >"$root/etc/docker/daemon.json"
    in_guest useradd --create-home --groups docker user
    ssh-keygen -q -t ed25519 -N '' -f "$work/key"
    for home in /root /home/user; do
        install -D -m 644 "$work/key.pub" "$root$home/.ssh/authorized_keys"
    done
}

install_weaklink() {
    "${VENV:-.venv}/bin/pip" download --quiet --disable-pip-version-check --dest "$root/opt/wheels" \
        --python-version 3.13 --only-binary=:all: . hatchling editables
    mkdir "$root/opt/weaklink"
    # Under sudo the clone is another user's, which git would refuse.
    git -c safe.directory="$(pwd -P)" ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$root/opt/weaklink"
    in_guest PIP_NO_INDEX=1 PIP_FIND_LINKS=/opt/wheels PYTHONDONTWRITEBYTECODE=1 /opt/weaklink/scripts/setup.sh python
    in_guest chown -R user: /opt/weaklink
    rm -r "$root/opt/wheels"
}

# Debian's runc is older than the one that Docker ships, and does not round quotas.
install_current_runc() {
    micromamba create --quiet --yes --prefix "$work/runc" --channel conda-forge 'runc>=1.4'
    cp "$work/runc/bin/runc" "$root/usr/sbin/runc"
}

if [ "$kind" = laptop ]; then
    architecture=amd64
    rootless=podman,crun,catatonit,uidmap,dbus-user-session,libpam-systemd
    build_system "$lab_tools,openvpn/trixie-backports,apparmor,docker-buildx,git,make,python3-venv,$rootless"
    in_guest useradd --create-home outsider
    install -D -m 644 "$work/key.pub" "$root/home/outsider/.ssh/authorized_keys"
    in_guest chown -R outsider: /home/outsider
    chmod 755 "$root"
    install_weaklink
    ! command -v micromamba >/dev/null || install_current_runc
else
    architecture=arm64
    build_system kmod
fi
in_guest chown -R user: /home/user

mkdir "$work/guest"
mke2fs -q -t ext4 -d "$root" "$work/guest/disk" 10G
cp "$root"/boot/vmlinuz-* "$work/guest/kernel"
cp "$root"/boot/initrd.img-* "$work/guest/initrd"
cp "$work/key" "$work/guest"
mkdir -p "$(dirname "$folder")"
mv "$work/guest" "$folder"
