#!/bin/sh
# Boots the distribution's own kernel under QEMU, and runs in_guest.py there: cgroup v2, netem and a real
# bond, on both backends. The guest has no network. Needs root, on Debian or Ubuntu for x86-64.
set -eu
cd "$(dirname "$0")/../.."
[ "$(id -u)" -eq 0 ] || { echo "Building the guest needs root. Run: sudo make test-kernel" >&2; exit 3; }
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
trap 'exit 130' INT TERM
root=$work/root

kernel=linux-image-amd64
! grep -q '^ID=ubuntu' /etc/os-release || kernel=linux-image-virtual
echo "Building the guest." >&2
sh images/bootstrap-base.sh "$work/base.tar" &
base=$!
sh images/bootstrap-base.sh "$root" --include="$kernel,initramfs-tools,kmod,mount,docker.io,docker-compose,python3" \
    --dpkgopt='path-exclude=*/kernel/drivers/*/*/*' --dpkgopt='path-exclude=*/kernel/sound/*' \
    --dpkgopt='path-include=*/kernel/drivers/net/bonding*'
wait $base

version=$(chroot "$root" python3 -c 'import sys; print(*sys.version_info[:2], sep=".")')
"${VENV:-.venv}/bin/pip" install --quiet --disable-pip-version-check --root-user-action=ignore --target "$root/opt/python" \
    --python-version "$version" --only-binary=:all: --no-compile . pytest
mv "$work/base.tar" "$root/opt"
cp tests/helpers.py tests/kernel/in_guest.py tests/kernel/init.sh "$root/opt"
chroot "$root" python3 -m compileall -qq -j0 -x /tests/ /opt/python || true
mke2fs -q -t ext4 -d "$root" "$work/disk" 5G

echo "Booting it." >&2
# With -icount the guest's clock follows its instructions. Otherwise a pause on a busy host is charged to
# whatever ran in the guest, and a small quota takes many seconds to pay that off.
timeout --foreground 1000 qemu-system-x86_64 -accel tcg -icount shift=1 -cpu Nehalem -m 3G -nic none \
    -display none -monitor none -serial stdio -no-reboot -drive "file=$work/disk,format=raw,if=virtio,cache=unsafe" \
    -kernel "$(echo "$root"/boot/vmlinuz-*)" -initrd "$(echo "$root"/boot/initrd.img-*)" \
    -append "root=/dev/vda rootfstype=ext4 rw console=ttyS0 quiet panic=-1 mitigations=off init=/opt/init.sh" </dev/null | tee "$work/log"
grep -q '^The guest passed' "$work/log"
