"""QEMU guests with no route out. Everything works in them, but nothing can be timed."""

import contextlib
import csv
import hashlib
import io
import os
import shlex
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from helpers import ROOT, lacking

_BUILD = ROOT / "tests/hosts/build.sh"
_RECIPES = {"laptop": ["images/packages.txt", "pyproject.toml"], "engine": ["images/packages.txt"]}
_BOOT_SECONDS, _STEP_SECONDS = 600, 1500
_OPTIONS = "root=/dev/vda rootfstype=ext4 rw quiet panic=-1 mitigations=off net.ifnames=0 norandmaps init_on_alloc=0"
# One core each: with more, QEMU 7 crashes the kernel when a quota is first set. With -icount a guest's clock follows
# its instructions. Otherwise a pause on a busy host is charged to whatever ran in it, and reads as a stall.
_MACHINES = {
    "laptop": "qemu-system-x86_64 -cpu Nehalem -icount shift=2",
    "engine": "qemu-system-aarch64 -machine virt -cpu cortex-a72 -icount shift=3 -rtc base=2030-01-01",
}
_CONSOLES = {"laptop": "ttyS0", "engine": "ttyAMA0"}


def built(kind):
    """Its folder. A guest is kept until its recipe changes."""
    recipe = hashlib.sha256(
        b"".join(path.read_bytes() for path in (_BUILD, *map(ROOT.joinpath, _RECIPES[kind])))
    ).hexdigest()[:12]
    folder = Path(os.environ.get("WEAKLINK_GUESTS") or ROOT / "build" / "guests", f"{kind}-{recipe}")
    if not folder.exists():
        if os.geteuid() != 0:
            lacking("root, to build the guest")
        subprocess.run([_BUILD, kind, folder.absolute()], check=True)
    return folder.absolute()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Guest:
    def __init__(self, folder, scratch):
        self.ssh_port = free_port()
        self.ssh_config = scratch / "ssh_config"
        self.ssh_config.write_text(
            f"Host guest\nHostName 127.0.0.1\nPort {self.ssh_port}\nIdentityFile {folder}/key\nBatchMode yes\n"
            "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel error\nKexAlgorithms curve25519-sha256\n"
        )
        self._shared = ["-o", "ControlMaster=auto", "-o", f"ControlPath={scratch}/%r", "-o", "ControlPersist=1h"]

    def forward(self, target):
        """A port on loopback that leads into the guest. QEMU's own forwarding drops connections that come at once."""
        command = [
            "ssh",
            "-F",
            self.ssh_config,
            *self._shared,
            "-O",
            "forward",
            "-L",
            f"127.0.0.1:{(port := free_port())}:{target}",
        ]
        subprocess.run([*command, "root@guest"], check=True)
        return port

    def attempt(self, user, script, stdin=b""):
        command = ["ssh", "-F", self.ssh_config, *self._shared, f"{user}@guest", f"exec sh -ec {shlex.quote(script)}"]
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=_STEP_SECONDS)
        return subprocess.CompletedProcess(script, done.returncode, done.stdout.decode(), done.stderr.decode())

    def run(self, user, script, stdin=b"", expect=(0,)):
        done = self.attempt(user, script, stdin)
        assert done.returncode in expect and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done

    def write(self, user, path, text):
        self.run(user, f"mkdir -p {Path(path).parent}; cat >{path}", text.encode())

    def summary(self, user, folder):
        return list(csv.DictReader(io.StringIO(self.run(user, f"cat {folder}/summary.csv").stdout)))

    def update_checkout(self):
        trust = f"safe.directory={ROOT.resolve()}"  # under sudo, the clone is another user's
        files = subprocess.check_output(["git", "-c", trust, "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT)
        archive = subprocess.check_output(
            ["tar", "-c", "--null", "--ignore-failed-read", "-T", "-"], input=files, cwd=ROOT
        )
        self.run("user", "cd /opt/weaklink; rm -r src; tar -x; python3 -m compileall -q src", archive)


@contextlib.contextmanager
def booted(kind):
    folder = built(kind)
    with tempfile.TemporaryDirectory(prefix="weaklink-guest-") as scratch:
        guest, console = Guest(folder, Path(scratch)), Path(scratch, "console")
        ports = f"hostfwd=tcp:127.0.0.1:{guest.ssh_port}-:22"
        command = [
            *f"{_MACHINES[kind]} -accel tcg -m 4G -nodefaults -display none -no-reboot -snapshot".split(),
            *("-serial", f"file:{console}", "-drive", f"file={folder}/disk,format=raw,if=virtio"),
            *("-netdev", f"user,id=ssh,restrict=on,{ports}", "-device", "virtio-net-pci,netdev=ssh,romfile="),
            *("-kernel", folder / "kernel", "-initrd", folder / "initrd"),
            *("-append", f"{_OPTIONS} console={_CONSOLES[kind]}"),
        ]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as qemu:
            try:
                deadline = time.monotonic() + _BOOT_SECONDS
                while guest.attempt("root", "systemctl start docker").returncode:
                    assert qemu.poll() is None and time.monotonic() < deadline, console.read_text()
                    time.sleep(2)
                yield guest
            finally:
                qemu.kill()
