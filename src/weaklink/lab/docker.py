"""Labs made of Compose services. Needs no root, and never looks at the host's cgroups or namespaces."""

import json
import platform
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from weaklink.cpu.quota import PERIOD_US, Quota
from weaklink.errors import HostError, InputError, SampleError
from weaklink.lab import locks
from weaklink.lab.backend import NODES, Backend, Lab, LabPlan, Slot, core_slot
from weaklink.lab.cgroups import counter_files
from weaklink.lab.commands import find_program, run_command, succeeds
from weaklink.lab.image import image_id, stock_image
from weaklink.lab.shell import Shell
from weaklink.resources import data_folder

_RUN_LABEL = "weaklink.run"
_PROJECT_LABEL = "com.docker.compose.project"
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm"}


@cache
def engine() -> dict[str, Any] | None:
    """What `docker info` says, if an engine answers."""
    try:
        info: dict[str, Any] = json.loads(run_command(["docker", "info", "--format", "{{json .}}"], timeout=20))
    except (HostError, ValueError):
        return None
    return info if info.get("ServerVersion") else None


@cache
def compose_command() -> list[str]:
    if succeeds(["docker", "compose", "version"]):
        return ["docker", "compose"]
    if find_program("docker-compose"):
        return ["docker-compose"]
    raise HostError("Docker Compose is missing. Run: sudo apt-get install -y docker-compose")


class DockerBackend(Backend):
    name = "docker"

    def __init__(self) -> None:
        self._image = ""

    def prepare(self, build: str | None, say: Callable[[str], None]) -> str:
        if not (info := engine()):
            raise HostError("No Docker engine answers. Start Docker and check `docker info`, or use --backend netns.")
        if not info.get("CpuCfsQuota", True):
            raise HostError("This Docker engine cannot limit CPU time. Use an engine that runs as root.")
        compose_command()
        if build and not image_id(build):
            raise InputError(f"--image {build}: this engine has no such image. Build or pull it first.")
        self._image = self._image or stock_image(say)
        image = build or self._image
        built_for = run_command(["docker", "image", "inspect", "--format", "{{.Architecture}}", image]).strip()
        if built_for != _ARCHITECTURES.get(info["Architecture"], built_for):
            raise HostError(f"{image} is built for {built_for}, so its timings here would mean nothing. Rebuild it.")
        return str(image_id(image)).removeprefix("sha256:")[:16]

    def host_cores(self) -> list[int]:
        info = engine() or {}
        if sys.platform == "linux" and info.get("KernelVersion") == platform.release():
            return locks.own_cores()
        return list(range(info.get("NCPU", 1)))

    def start(self, plan: LabPlan) -> Lab:
        return _DockerLab(plan, self._image)

    def clean(self) -> list[str]:
        if not engine():
            return []
        listing = ["--filter", f"label={_RUN_LABEL}", "--format", f'{{{{.Label "{_RUN_LABEL}"}}}}']
        runs = run_command(["docker", "ps", "--all", *listing]) + run_command(["docker", "volume", "ls", *listing])
        dead = sorted(filter(locks.is_dead, set(runs.split())))
        for run in dead:
            _remove(f"{_RUN_LABEL}={run}")
        return dead


class _DockerLab(Lab):
    scratch = "/lab"
    openvpn = "openvpn"

    def __init__(self, plan: LabPlan, image: str) -> None:
        self.plan, self.slots = plan, {}
        self._containers: dict[str, str] = {}
        self._shells: dict[str, Shell] = {}
        try:
            self._compose_up(image)
            self._open_shells()
        except BaseException:
            self.close()
            raise

    def _compose_up(self, image: str) -> None:
        plan = self.plan
        environment = {
            "COMPOSE_HTTP_TIMEOUT": "600",  # docker-compose 1.29 gives up on a busy engine after 60 s
            "WEAKLINK_IMAGE": image,
            "WEAKLINK_NODE_IMAGE": plan.build or image,
            "WEAKLINK_RUN": plan.run,
            "WEAKLINK_CORES": ",".join(map(str, plan.host_cores)),
            "WEAKLINK_CGROUP_PARENT": "/" if (engine() or {}).get("CgroupDriver") == "cgroupfs" else "",
        }
        project = ["--file", str(data_folder("compose") / "lab.yaml"), "--project-name", plan.name]
        scale = [f"--scale={node}-core={plan.emulated_cores[node]}" for node in NODES]
        run_command([*compose_command(), *project, "up", "--detach", *scale], environment=environment, timeout=600)
        listing = '{{.ID}} {{.Label "com.docker.compose.service"}} {{.Label "com.docker.compose.container-number"}}'
        found = run_command(["docker", "ps", "--filter", f"label={_PROJECT_LABEL}={plan.name}", "--format", listing])
        for container, service, number in map(str.split, found.splitlines()):
            node, is_core, _ = service.partition("-core")
            self._containers[core_slot(node, int(number) - 1) if is_core else service] = container
        if missing := plan.slots().keys() - self._containers.keys():
            raise HostError(
                f"these containers did not stay up: {', '.join(sorted(missing))}. Does the image have `sleep`?"
            )

    def _open_shells(self) -> None:
        for name, container in self._containers.items():
            self._shells[name] = Shell(["docker", "exec", "--interactive", container, "sh"], inherit_environment=True)
        for name, shell in self._shells.items():
            pid = int(shell.result().split()[-1])
            # The hub reads each container's own view of its cgroup, through the shared PID namespace.
            own = f"/proc/{pid}/root/sys/fs/cgroup"
            if shell.run("test -e /sys/fs/cgroup/cpu.max || echo v1").strip():
                self.slots[name] = Slot(shell, pid, counter_files(1, f"{own}/cpu", f"{own}/cpuacct"))
            else:
                self.slots[name] = Slot(shell, pid, counter_files(2, own, own))

    def limit(self, quotas: Mapping[str, Quota | None]) -> None:
        updates = [
            [
                *("docker", "update", f"--cpu-period={quota.period_us if quota else PERIOD_US}"),
                f"--cpu-quota={quota.quota_us if quota else -1}",
                *(self._containers[name] for name in quotas if quotas[name] == quota),
            ]
            for quota in set(quotas.values())
        ]
        try:
            with ThreadPoolExecutor() as pool:
                list(pool.map(run_command, updates))
        except HostError as error:
            raise SampleError(f"Docker refused a CPU quota: {error}") from None

    def close(self) -> None:
        for shell in self._shells.values():
            shell.close()
        _remove(f"{_RUN_LABEL}={self.plan.run}", f"{_PROJECT_LABEL}={self.plan.name}")


def _remove(*labels: str) -> None:
    filters = [f"--filter=label={label}" for label in labels]
    for listing, removal in ((["ps", "--all"], ["rm", "--force"]), (["volume", "ls"], ["volume", "rm"])):
        # Removing the hub ends the others, and another run may be cleaning too, so one pass can fail.
        for attempts_left in reversed(range(10)):
            if not (found := run_command(["docker", *listing, "--quiet", *filters]).split()):
                break
            if not succeeds(["docker", *removal, *found], timeout=180) and not attempts_left:
                raise HostError("Docker would not remove all of a lab. Run `weaklink clean`.")
            time.sleep(0.02 * (9 - attempts_left) ** 2)
