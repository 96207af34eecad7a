"""Finds the container engine, and gives the cure where it will not do."""

import json
import os
import platform
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from weaklink.errors import HostError
from weaklink.lab.commands import find_program, run_command
from weaklink.lab.packages import install_cure

_ANSWER_SECONDS = 60
_DELEGATE_CPU = (
    "This rootless engine may not limit CPU time. Write the lines `[Service]` and `Delegate=cpu cpuset io memory pids` "
    "to /etc/systemd/system/user@.service.d/delegate.conf, run `sudo systemctl daemon-reload`, and reboot."
)


@dataclass(frozen=True)
class Engine:
    name: str  # Docker or Podman
    version: str
    architecture: str  # as images name it
    hostname: str
    kernel: str
    threads: int
    cgroup_driver: str
    cgroup_v2: bool
    rootless: bool
    limits_cpu: bool
    pins_cpus: bool

    def __str__(self) -> str:
        return f"{'rootless ' if self.rootless else ''}{self.name} {self.version}"

    @property
    def is_local(self) -> bool:
        """Whether it runs on this machine's kernel. Docker Desktop's does not."""
        same_system = (self.hostname, self.kernel) == (socket.gethostname(), platform.release())
        return same_system and not remote_address()

    def check_cpu_limits(self) -> None:
        if self.rootless and not self.cgroup_v2:
            raise HostError("A rootless engine needs cgroup v2. Boot with systemd.unified_cgroup_hierarchy=1.")
        if not self.limits_cpu:
            kernel_cure = "This engine cannot limit CPU time. Its kernel needs CONFIG_CFS_BANDWIDTH."
            raise HostError(_DELEGATE_CPU if self.rootless else kernel_cure)


@cache
def client() -> str:
    return "podman" if find_program("podman") and not find_program("docker") else "docker"


@cache
def remote_address() -> str | None:
    """Where the user has pointed Docker, if that is not a socket on this machine."""
    address = os.environ.get("DOCKER_HOST", "")
    with suppress(HostError):
        address = address or run_command([client(), "context", "inspect", "--format={{.Endpoints.docker.Host}}"])
    return address.strip() if address.startswith(("ssh:", "tcp:")) else None


def is_over_ssh() -> bool:
    return (remote_address() or "").startswith("ssh:")


@cache
def engine() -> Engine:
    if not find_program(client()):
        raise HostError(f"Docker is not installed. {install_cure('docker.io')}")
    try:
        # Unlike `info`, this fails with the reason when no engine answers.
        version = json.loads(run_command([client(), "version", "--format", "{{json .}}"], timeout=_ANSWER_SECONDS))
        info = json.loads(run_command([client(), "info", "--format", "{{json .}}"], timeout=_ANSWER_SECONDS))
    except (HostError, ValueError) as error:
        raise HostError(_why_no_answer(str(error))) from None
    return _podman(info) if "host" in info else _docker(info, version["Server"])


def engine_answers() -> bool:
    try:
        engine()
    except HostError:
        return False
    return True


def _why_no_answer(error: str) -> str:
    if address := remote_address():
        cure = "It needs an SSH key that asks for no password, and a user in the box's docker group."
        return f"The engine at {address} does not answer: {error}. {cure if is_over_ssh() else ''}".strip()
    if "permission denied" in error.lower():
        return "You may not use this Docker engine. Run `sudo usermod -aG docker $USER`, and log in again."
    if "podman" in os.environ.get("DOCKER_HOST", ""):
        return "Podman's socket does not answer. Run: systemctl --user enable --now podman.socket"
    if sys.platform == "darwin":
        return "No Docker engine answers. Start Docker Desktop, or whichever engine you use."
    return "No Docker engine answers. Run `sudo systemctl start docker`, and check `docker info`."


def _docker(info: dict[str, Any], server: dict[str, Any]) -> Engine:
    """Also Podman, through its Docker socket, where it always denies that it can limit CPU time."""
    is_podman = any("Podman" in part["Name"] for part in server.get("Components", []))
    rootless = "name=rootless" in (info["SecurityOptions"] or [])
    return Engine(
        name="Podman" if is_podman else "Docker",
        version=server["Version"],
        architecture=server["Arch"],
        hostname=info["Name"],
        kernel=info["KernelVersion"],
        threads=info["NCPU"],
        cgroup_driver=info["CgroupDriver"],
        cgroup_v2=info.get("CgroupVersion") == "2",
        rootless=rootless,
        limits_cpu=not (rootless and _cpu_is_withheld()) if is_podman else info["CpuCfsQuota"],
        pins_cpus=info["CPUSet"],
    )


def _podman(info: dict[str, Any]) -> Engine:
    host = info["host"]
    return Engine(
        name="Podman",
        version=info["version"]["Version"],
        architecture=host["arch"],
        hostname=host["hostname"],
        kernel=host["kernel"],
        threads=host["cpus"],
        cgroup_driver=host["cgroupManager"],
        cgroup_v2=host["cgroupVersion"] == "v2",
        rootless=host["security"]["rootless"],
        limits_cpu="cpu" in host["cgroupControllers"],
        pins_cpus="cpuset" in host["cgroupControllers"],
    )


def _cpu_is_withheld() -> bool:
    controllers = Path(
        f"/sys/fs/cgroup/user.slice/user-{os.getuid()}.slice/user@{os.getuid()}.service/cgroup.controllers"
    )
    return not remote_address() and controllers.exists() and "cpu" not in controllers.read_text().split()
