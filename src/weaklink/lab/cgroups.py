"""The host's CPU cgroups, v1 or v2, for the netns backend."""

import contextlib
import os
import signal
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from weaklink.emulation.quota import PERIOD_US
from weaklink.errors import HostError
from weaklink.tools.kernel import Quota

_REMOVAL_SECONDS = 20  # a throttled process dies only when it next runs


@dataclass(frozen=True)
class Cgroup:
    folders: tuple[Path, ...]  # v1 may mount cpu and cpuacct apart
    version: int

    def child(self, name: str) -> "Cgroup":
        return Cgroup(tuple(folder / name for folder in self.folders), self.version)

    def create(self) -> None:
        if self.version == 2:
            control = self.folders[0].parent / "cgroup.subtree_control"
            if "cpu" not in control.read_text().split():
                control.write_text("+cpu")
        for folder in self.folders:
            folder.mkdir()

    def outweigh_neighbours(self) -> None:
        name, highest = ("cpu.weight", 10_000) if self.version == 2 else ("cpu.shares", 262_144)
        (self.folders[0] / name).write_text(str(highest))

    def add(self, pid: int) -> None:
        for folder in self.folders:
            (folder / "cgroup.procs").write_text(str(pid))

    def limit(self, quota: Quota | None) -> None:
        cpu = self.folders[0]
        if self.version == 2:
            (cpu / "cpu.max").write_text(f"{quota.quota_us} {quota.period_us}" if quota else f"max {PERIOD_US}")
            return
        if quota:
            (cpu / "cpu.cfs_period_us").write_text(str(quota.period_us))
        (cpu / "cpu.cfs_quota_us").write_text(str(quota.quota_us if quota else -1))

    def counter_files(self) -> tuple[str, ...]:
        return counter_files(self.version, str(self.folders[0]), str(self.folders[-1]))

    def remove(self) -> None:
        """End the processes in this group and its children, and remove them all."""
        for folder in self.folders:
            if folder.is_dir():
                for group in [*(path for path in folder.iterdir() if path.is_dir()), folder]:
                    _empty_and_remove(group)


def counter_files(version: int, cpu: str, accounting: str) -> tuple[str, ...]:
    if version == 2:
        return f"{cpu}/cpu.stat", f"{cpu}/cpu.max"
    return (f"{cpu}/cpu.stat", f"{cpu}/cpu.cfs_quota_us", f"{cpu}/cpu.cfs_period_us", f"{accounting}/cpuacct.usage")


def _empty_and_remove(group: Path) -> None:
    deadline = time.monotonic() + _REMOVAL_SECONDS
    while True:
        try:
            for pid in map(int, (group / "cgroup.procs").read_text().split()):
                if pid > 0:  # 0 stands for a process of another PID namespace
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            group.rmdir()
        except FileNotFoundError:
            pass
        except OSError as error:
            if time.monotonic() > deadline:
                raise HostError(
                    f"{group}: cannot remove this cgroup: {error.strerror}. Run `weaklink clean`."
                ) from None
            time.sleep(0.01)
            continue
        return


def _check_can_have_children(root: Path) -> None:
    """In a container, the top cgroup is an ordinary one, which cannot limit children while it holds processes itself.

    They are not the run's to move.
    """
    if not os.access(root, os.W_OK):
        raise HostError(f"{root} is read-only. In a container, start that with --privileged; or use --backend docker.")
    is_hosts_root = not (root / "cgroup.type").exists()
    if not is_hosts_root and (root / "cgroup.procs").read_text().strip():
        raise HostError(
            f"{root} holds this container's processes, so it cannot hand out CPU quotas. Move them down, once: "
            f"mkdir {root}/init; for pid in $(cat {root}/cgroup.procs); do echo $pid >{root}/init/cgroup.procs; done"
        )


@cache
def root_cgroup() -> Cgroup:
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    v1 = {option: Path(mount[1]) for mount in mounts if mount[2] == "cgroup" for option in mount[3].split(",")}
    if "cpu" in v1 and "cpuacct" in v1:
        return Cgroup(tuple(dict.fromkeys((v1["cpu"], v1["cpuacct"]))), 1)
    for folder in (Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"):
        if "cpu" in (folder / "cgroup.controllers").read_text().split():
            _check_can_have_children(folder)
            return Cgroup((folder,), 2)
    raise HostError("No cgroup CPU controller is mounted. Boot a kernel with CONFIG_CFS_BANDWIDTH, or use Docker.")
