"""Labs made straight from `ip netns` and cgroups. Needs Linux and root."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from weaklink.emulation.layout import NETWORK_HOSTS
from weaklink.errors import HostError, InputError, QuotaNotHeld
from weaklink.lab import locks
from weaklink.lab.backend import OPENVPN_FOLDERS, SYSCTLS, Backend, LabSpec
from weaklink.lab.cgroups import root_cgroup
from weaklink.lab.commands import find_program, run_command
from weaklink.lab.packages import install_cure
from weaklink.lab.slot import Slot
from weaklink.tools.kernel import Quota
from weaklink.tools.topology import Cores

# A folder here is the record that a lab exists. Only what is named after such a folder is ever removed.
_LABS = Path("/run/weaklink")
_NAMESPACES = ("hub", *NETWORK_HOSTS)
_PACKAGES = {
    "openvpn": "openvpn",
    "iperf3": "iperf3",
    "ip": "iproute2",
    "tc": "iproute2",
    "ping": "iputils-ping",
    "nft": "nftables",
    "openssl": "openssl",
    "chrt": "util-linux",
    "taskset": "util-linux",
}


class NetnsBackend(Backend):
    name = "netns"

    def prepare(self, build: str | None) -> str:
        if build and not (Path(build).is_file() and os.access(build, os.X_OK)):
            raise InputError(f"--openvpn {build}: this is not a program. Give the path of an openvpn binary.")
        if sys.platform != "linux":
            raise HostError("The netns backend needs Linux. Start Docker, and use --backend docker.")
        if missing := sorted({package for program, package in _PACKAGES.items() if not find_program(program)}):
            raise HostError(f"The netns backend lacks programs. {install_cure(*missing)}")
        if os.geteuid() != 0:
            raise HostError("The netns backend needs root. Run it under sudo, or use Docker.")
        if not Path("/dev/net/tun").exists():
            raise HostError("/dev/net/tun is missing. Run: sudo modprobe tun")
        root_cgroup()
        return hashlib.sha256(Path(build or str(find_program("openvpn"))).read_bytes()).hexdigest()[:16]

    def stock_version(self) -> str:
        return run_command(["sh", "-c", "openvpn --version; true"])

    def host_cores(self) -> Cores:
        return locks.own_cores()

    def folders(self, spec: LabSpec) -> tuple[str, str]:
        own = str(_LABS / spec.name)
        return OPENVPN_FOLDERS if all(Path(path).is_dir() for path in OPENVPN_FOLDERS) else (own, own)

    def program(self, build: str | None) -> str:
        return str(Path(build).absolute()) if build else "openvpn"

    def start(self, spec: LabSpec) -> Iterator[tuple[str, Slot]]:
        folder, lab_cgroup = _LABS / spec.name, root_cgroup().child(spec.name)
        _LABS.mkdir(exist_ok=True)
        folder.mkdir(mode=0o700)
        lab_cgroup.create()
        lab_cgroup.outweigh_neighbours()
        for namespace in _NAMESPACES:
            run_command(["ip", "netns", "add", f"{spec.name}-{namespace}"])
        for name, namespace in spec.slots().items():
            (cgroup := lab_cgroup.child(name)).create()
            if name == "hub":  # it reads the counters, and must not queue behind the traffic
                cgroup.outweigh_neighbours()
            # `ip netns exec` would mount a fresh /sys, and hide the cgroups from the hub.
            enter = ["nsenter", f"--net=/run/netns/{spec.name}-{namespace}"]
            enter += ["unshare", "--mount", "--propagation=slave", "sh"]  # what it mounts, only it sees
            yield name, (slot := Slot(name, enter, inherit_environment=False))
            cgroup.add(slot.pid)
            slot.cgroup_files = cgroup.counter_files()
            steps = [f"mount --no-mtab --bind {folder} {path}" for path in self.folders(spec) if path != str(folder)]
            if name in NETWORK_HOSTS:
                steps += [f"echo {value} >/proc/sys/{key.replace('.', '/')}" for key, value in SYSCTLS.items()]
            slot.run(" && ".join(steps) or "true")

    def limit(self, spec: LabSpec, quotas: Mapping[str, Quota | None]) -> None:
        try:
            for name, quota in quotas.items():
                root_cgroup().child(spec.name).child(name).limit(quota)
        except OSError as error:
            raise QuotaNotHeld(f"the kernel refused a CPU quota: {error}") from None

    def remove(self, spec: LabSpec) -> None:
        _remove(spec.name)

    def clean(self) -> list[str]:
        dead = _dead_labs() if os.geteuid() == 0 else {}
        for lab in dead:
            _remove(lab)
        return sorted(set(dead.values()))


def _dead_labs() -> dict[str, str]:
    """Each one's name, and its run's label."""
    labs = (re.fullmatch(r"weaklink-(\w+)-\d+", path.name) for path in _LABS.glob("*"))
    return {lab[0]: lab[1] for lab in labs if lab and locks.is_dead(lab[1])}


def leftovers_need_root() -> bool:
    return os.geteuid() != 0 and bool(_dead_labs())


def _remove(lab: str) -> None:
    root_cgroup().child(lab).remove()
    for namespace in _NAMESPACES:
        path = Path("/run/netns", f"{lab}-{namespace}")
        try:
            if path.exists():
                run_command(["ip", "netns", "delete", path.name])
        except HostError:
            if path.exists():  # otherwise another run was cleaning up too
                raise
    shutil.rmtree(_LABS / lab, ignore_errors=True)
