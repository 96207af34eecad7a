"""Labs made of Compose services. Needs no root, and never looks at the host's cgroups or namespaces."""

import hashlib
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial

from weaklink.emulation.layout import core_slot
from weaklink.emulation.quota import PERIOD_US
from weaklink.errors import HostError, InputError, QuotaNotHeld
from weaklink.lab import locks
from weaklink.lab.backend import Backend, LabSpec
from weaklink.lab.cgroups import counter_files
from weaklink.lab.commands import run_command, succeeds
from weaklink.lab.engine import client, compose_command, engine, engine_answers, is_over_ssh, remote_address
from weaklink.lab.image import image_id, stock_image
from weaklink.lab.slot import Slot
from weaklink.resources import data_folder
from weaklink.tools import topology
from weaklink.tools.host_facts import HostFacts
from weaklink.tools.kernel import ENDLESS_QUOTA_US, Quota, split_files
from weaklink.tools.topology import Cores

_RUN_LABEL = "weaklink.run"
_PROJECT_LABEL = "com.docker.compose.project"
_START_SECONDS = 600
_REMOVAL_ATTEMPTS, _FIRST_PAUSE_SECONDS = 10, 0.02
# Each call over ssh:// logs in afresh, and sshd drops logins beyond ten at once. A gate starts two labs side by side.
_SSH_CALLS_AT_ONCE = 4
_USUAL_SHARES, _MOST_SHARES = 1024, 262144  # the second as in compose/lab.yaml
# At the top of the tree, a lab's weight counts against the desktop too. In system.slice it would not.
_TOP_CGROUP = {"cgroupfs": "/", "systemd": "-.slice"}


class DockerBackend(Backend):
    name = "docker"

    def __init__(self) -> None:
        self._image = ""

    def prepare(self, build: str | None) -> str:
        engine().check_cpu_limits()
        compose_command()
        if build and not image_id(build):
            raise InputError(f"--image {build}: this engine has no such image. Build or pull it first.")
        self._image = self._image or stock_image()
        image = build or self._image
        found = run_command([client(), "image", "inspect", "--format", "{{.Architecture}} {{.Id}}", image])
        built_for, identity = found.split()
        if built_for != engine().architecture:
            raise HostError(f"{image} is built for {built_for}, so its timings here would mean nothing. Rebuild it.")
        return identity.removeprefix("sha256:")[:16]

    def facts(self) -> HostFacts:
        return HostFacts(backend=self.name, engine=str(engine()), over_ssh=is_over_ssh())

    def stock_version(self) -> str:
        return run_command(
            [client(), "run", "--rm", "--network=none", self._image, "sh", "-c", "openvpn --version; true"]
        )

    def machine_mark(self) -> str:
        return "" if engine().is_local else hashlib.sha256(engine().hostname.encode()).hexdigest()[:8] + "-"

    def host_cores(self) -> Cores:
        return self._cores

    @cached_property
    def _cores(self) -> Cores:
        if engine().is_local:
            return locks.own_cores()
        script = f"grep -H '' /sys/devices/system/cpu/online; {topology.COMMAND}"
        listing = run_command([client(), "run", "--rm", "--network=none", self._image, "sh", "-c", script])
        files = split_files(listing)
        return topology.fastest_cores(files, topology.listed(files["/sys/devices/system/cpu/online"]))

    def start(self, spec: LabSpec) -> Iterator[tuple[str, Slot]]:
        containers = self._compose_up(spec)
        if missing := spec.slots().keys() - containers.keys():
            raise HostError(
                f"these containers did not stay up: {', '.join(sorted(missing))}. Does the image have `sleep`?"
            )
        with ThreadPoolExecutor(_SSH_CALLS_AT_ONCE if is_over_ssh() else len(containers)) as pool:
            yield from zip(containers, pool.map(_enter, containers.values()), strict=True)

    def _compose_up(self, spec: LabSpec) -> dict[str, str]:
        """Each slot's container."""
        environment = {
            "COMPOSE_HTTP_TIMEOUT": str(_START_SECONDS),  # docker-compose 1.29 gives up on a busy engine after 60 s
            "WEAKLINK_IMAGE": self._image,
            "WEAKLINK_NODE_IMAGE": spec.build or self._image,
            "WEAKLINK_BASE_IMAGE": spec.base_build or self._image,
            "WEAKLINK_RUN": spec.run,
            "WEAKLINK_CORES": ",".join(map(str, spec.host_cores)) if engine().pins_cpus else "",
            "WEAKLINK_CGROUP_PARENT": _TOP_CGROUP.get(engine().cgroup_driver, ""),
            **({"COMPOSE_PARALLEL_LIMIT": str(_SSH_CALLS_AT_ONCE)} if remote_address() else {}),
        }
        project = ["--file", str(data_folder("compose") / "lab.yaml"), "--project-name", spec.name]
        scale = [f"--scale={node}-core={count}" for node, count in spec.core_counts().items()]
        run_command(
            [*compose_command(), *project, "up", "--detach", *scale], environment=environment, timeout=_START_SECONDS
        )
        containers = {}
        listing = ["ps", "--filter", f"label={_PROJECT_LABEL}={spec.name}", "--format", "{{.Names}}"]
        for container in run_command([client(), *listing]).split():
            service, number = container[len(spec.name) + 1 :].replace("_", "-").rsplit("-", 1)  # Compose 1 joins with _
            node, is_core, _ = service.partition("-core")
            containers[core_slot(node, int(number) - 1) if is_core else service] = container
        return containers

    def limit(self, spec: LabSpec, quotas: Mapping[str, Quota | None]) -> None:
        lifted = ENDLESS_QUOTA_US if engine().name == "Podman" else -1  # Podman takes -1 for "leave it as it is"
        options = {
            container: (
                f"--cpu-period={quota.period_us if quota else PERIOD_US}",
                f"--cpu-quota={quota.quota_us if quota else lifted}",
            )
            for container, quota in quotas.items()
        }
        try:
            _update(options)
        except HostError as error:
            raise QuotaNotHeld(f"Docker refused a CPU quota: {error}") from None

    def give_way(self, spec: LabSpec, handles: Sequence[str], *, unlimited: bool) -> None:
        if len(spec.host_cores) >= engine().threads:  # the engine, which relays every step, has no core to itself
            _update(dict.fromkeys(handles, (f"--cpu-shares={_USUAL_SHARES if unlimited else _MOST_SHARES}",)))

    def remove(self, spec: LabSpec) -> None:
        _remove(f"{_RUN_LABEL}={spec.run}", f"{_PROJECT_LABEL}={spec.name}")

    def clean(self) -> list[str]:
        if not engine_answers():
            return []
        listing = ["--filter", f"label={_RUN_LABEL}", "--format", "{{.Labels}}"]
        labels = run_command([client(), "ps", "--all", *listing]) + run_command([client(), "volume", "ls", *listing])
        dead = sorted(filter(locks.is_dead, set(re.findall(rf"{_RUN_LABEL}[=:](\w+)", labels))))
        for run in dead:
            _remove(f"{_RUN_LABEL}={run}")
        return dead


def _update(options: Mapping[str, tuple[str, ...]]) -> None:
    """By container. Podman's own client takes one at a time."""
    if engine().name == "Podman":
        calls = [(*words, container) for container, words in options.items()]
    else:
        calls = [(*words, *(each for each in options if options[each] == words)) for words in set(options.values())]
    with ThreadPoolExecutor(_SSH_CALLS_AT_ONCE) as pool:
        list(pool.map(run_command, ([client(), "update", *call] for call in calls)))


def _enter(container: str) -> Slot:
    shell = [client(), "exec", "--interactive", container, "sh"]
    slot = Slot(container, shell, inherit_environment=True, has_gone=partial(_has_gone, container))
    # The hub reads each container's own view of its cgroup, through the shared PID namespace.
    own = f"/proc/{slot.pid}/root/sys/fs/cgroup"
    slot.cgroup_files = (
        counter_files(2, own, own) if engine().cgroup_v2 else counter_files(1, f"{own}/cpu", f"{own}/cpuacct")
    )
    return slot


def _has_gone(container: str) -> bool:
    try:
        return run_command([client(), "inspect", "--format={{.State.Running}}", container]).strip() == "false"
    except HostError as error:
        return "no such" in str(error).lower()


def _remove(*labels: str) -> None:
    filters = [f"--filter=label={label}" for label in labels]
    for listing, removal in ((["ps", "--all"], ["rm", "--force"]), (["volume", "ls"], ["volume", "rm"])):
        # Removing the hub ends the others, and another run may be cleaning too, so one pass can fail.
        for attempt in range(_REMOVAL_ATTEMPTS):
            if not (found := run_command([client(), *listing, "--quiet", *filters]).split()):
                break
            if not succeeds([client(), *removal, *found], timeout=_START_SECONDS) and attempt == _REMOVAL_ATTEMPTS - 1:
                raise HostError("Docker would not remove all of a lab. Run `weaklink clean`.")
            time.sleep(_FIRST_PAUSE_SECONDS * attempt**2)
