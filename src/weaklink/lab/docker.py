"""Labs made of containers. Needs no root, and never looks at the host's cgroups or namespaces.

No container has a Docker network, so none has a route out. The scripts in netns/ join them with veth pairs.
"""

import hashlib
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property

from weaklink.emulation.layout import NETWORK_HOSTS
from weaklink.emulation.quota import PERIOD_US
from weaklink.errors import HostError, InputError, QuotaNotHeld, SampleError
from weaklink.lab import locks
from weaklink.lab.backend import OPENVPN_FOLDERS, SYSCTLS, Backend, LabSpec
from weaklink.lab.cgroups import counter_files
from weaklink.lab.commands import run_command, succeeds
from weaklink.lab.engine import client, engine, engine_answers, is_over_ssh, remote_address
from weaklink.lab.image import image_id, stock_image
from weaklink.lab.slot import Slot
from weaklink.tools import topology
from weaklink.tools.host_facts import HostFacts
from weaklink.tools.kernel import ENDLESS_QUOTA_US, Quota, split_files
from weaklink.tools.topology import Cores

_RUN_LABEL = "weaklink.run"
_LAB_LABEL = "weaklink.lab"
_REMOVAL_SECONDS = 600
_LEFTOVERS_SECONDS = 60  # each new run waits for this
_REMOVAL_ATTEMPTS, _FIRST_PAUSE_SECONDS = 10, 0.02
_CALLS_AT_ONCE = 64
_SSH_CALLS_AT_ONCE = 4  # each logs in afresh, and sshd drops logins beyond ten at once
_TUN = "/dev/net/tun"
_TUN_MAJOR_AND_MINOR = "10:200"
_USUAL_SHARES = 1024
_MOST_SHARES = 262144  # which keep busy neighbours off the lab
# At the top of the tree, a lab's weight counts against the desktop too. In system.slice it would not.
_TOP_CGROUP = {"cgroupfs": "/", "systemd": "-.slice"}


class DockerBackend(Backend):
    name = "docker"

    def __init__(self) -> None:
        self._image = ""

    def prepare(self, build: str | None) -> str:
        engine().check_cpu_limits()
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

    @cached_property
    def _calls(self) -> ThreadPoolExecutor:
        """All labs share it."""
        return ThreadPoolExecutor(_SSH_CALLS_AT_ONCE if is_over_ssh() else _CALLS_AT_ONCE)

    def start(self, spec: LabSpec) -> Iterator[tuple[str, Slot]]:
        in_memory = ["--opt=type=tmpfs", "--opt=device=tmpfs", "--opt=o=mode=700"]  # since it holds the keys
        run_command([client(), "volume", "create", *_labels(spec), *in_memory, spec.name])
        starts: dict[str, Future[Slot]] = {}

        def start_after(name: str, earlier: Future[Slot] | None) -> Slot:
            if earlier:
                earlier.result()
            return self._start_container(spec, name)

        for name, host in spec.slots().items():  # each joins the namespaces of one that comes before it
            starts[name] = self._calls.submit(start_after, name, starts.get("hub" if host == name else host))
        wait(starts.values())  # even after a failure, or a container could appear once the rest are removed
        yield from ((name, start.result()) for name, start in starts.items() if not start.exception())
        for start in starts.values():
            start.result()

    def _start_container(self, spec: LabSpec, name: str) -> Slot:
        """Its one process is the slot's shell, so it ends when weaklink does."""
        container, image = f"{spec.name}-{name}", spec.build_in(name) or self._image
        command = [client(), "run", f"--name={container}", *_confinement(spec), *_namespaces(spec, name)]
        try:
            slot = Slot(container, [*command, "--interactive", "--entrypoint=sh", image], inherit_environment=True)
        except SampleError as error:
            raise HostError(f"A container of {image} did not start: {error}. See `weaklink doctor`.") from None
        # The hub reads each container's own view of its cgroup, through the shared PID namespace.
        own = f"/proc/{slot.pid}/root/sys/fs/cgroup"
        slot.cgroup_files = (
            counter_files(2, own, own) if engine().cgroup_v2 else counter_files(1, f"{own}/cpu", f"{own}/cpuacct")
        )
        return slot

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
            self._update(options)
        except HostError as error:
            raise QuotaNotHeld(f"Docker refused a CPU quota: {error}") from None

    def give_way(self, spec: LabSpec, handles: Sequence[str], *, unlimited: bool) -> None:
        if len(spec.host_cores) >= engine().threads:  # the engine, which relays every step, has no core to itself
            self._update(dict.fromkeys(handles, (f"--cpu-shares={_USUAL_SHARES if unlimited else _MOST_SHARES}",)))

    def _update(self, options: Mapping[str, tuple[str, ...]]) -> None:
        """By container. Podman's own client takes one at a time."""
        if engine().name == "Podman":
            calls = [(*words, container) for container, words in options.items()]
        else:
            calls = [(*words, *(each for each in options if options[each] == words)) for words in set(options.values())]
        list(self._calls.map(run_command, ([client(), "update", *call] for call in calls)))

    def remove(self, spec: LabSpec) -> None:
        _remove(f"{_RUN_LABEL}={spec.run}", f"{_LAB_LABEL}={spec.name}", seconds=_REMOVAL_SECONDS)

    def clean(self) -> list[str]:
        if not engine_answers():
            return []
        listing = ["--filter", f"label={_RUN_LABEL}", "--format", "{{.Labels}}"]
        labels = run_command([client(), "ps", "--all", *listing]) + run_command([client(), "volume", "ls", *listing])
        dead = sorted(filter(locks.is_dead, set(re.findall(rf"{_RUN_LABEL}[=:](\w+)", labels))))
        for run in dead:
            _remove(f"{_RUN_LABEL}={run}", seconds=_LEFTOVERS_SECONDS)
        return dead


def _labels(spec: LabSpec) -> list[str]:
    return [f"--label={_RUN_LABEL}={spec.run}", f"--label={_LAB_LABEL}={spec.name}"]


def _confinement(spec: LabSpec) -> list[str]:
    options = [
        *_labels(spec),
        "--user=0",
        "--cap-drop=ALL",
        "--cap-add=NET_ADMIN",
        "--cap-add=NET_RAW",
        *_tun_device(),
        "--log-driver=none",
        f"--cpu-shares={_MOST_SHARES}",
        *(f"--volume={spec.name}:{folder}:nocopy" for folder in OPENVPN_FOLDERS),
    ]
    if engine().pins_cpus:  # rootless engines often cannot; taskset pins the lab in any case
        options.append(f"--cpuset-cpus={','.join(map(str, spec.host_cores))}")
    if top := _TOP_CGROUP.get(engine().cgroup_driver):
        options.append(f"--cgroup-parent={top}")
    return options


def _tun_device() -> list[str]:
    """Docker's client takes --device only if the engine greets it within two seconds, which a slow box does not."""
    if not remote_address():
        return [f"--device={_TUN}"]
    allowed = [] if engine().rootless else [f"--device-cgroup-rule=c {_TUN_MAJOR_AND_MINOR} rw"]
    return [f"--mount=type=bind,source={_TUN},target={_TUN}", *allowed]


def _namespaces(spec: LabSpec, name: str) -> list[str]:
    """The hub owns the PID namespace, from which it reads every counter and sends every signal."""
    if name == "hub":
        return ["--init", "--network=none"]
    processes = f"--pid=container:{spec.name}-hub"
    if name in NETWORK_HOSTS:
        return [processes, "--network=none", *(f"--sysctl={key}={value}" for key, value in SYSCTLS.items())]
    return [processes, f"--network=container:{spec.name}-{spec.slots()[name]}"]


def _remove(*labels: str, seconds: float) -> None:
    filters, deadline = [f"--filter=label={label}" for label in labels], time.monotonic() + seconds
    for listing, removal in ((["ps", "--all"], ["rm", "--force"]), (["volume", "ls"], ["volume", "rm"])):
        # Removing the hub ends the others, and another run may be cleaning too, so one pass can fail.
        for attempt in range(_REMOVAL_ATTEMPTS):
            if not (found := run_command([client(), *listing, "--quiet", *filters]).split()):
                break
            if not succeeds([client(), *removal, *found], timeout=deadline - time.monotonic()):
                if time.monotonic() > deadline:
                    raise HostError("Docker hangs when it removes a lab. Restart Docker, then run `weaklink clean`.")
                if attempt == _REMOVAL_ATTEMPTS - 1:
                    raise HostError("Docker would not remove all of a lab. Run `weaklink clean`.")
            time.sleep(_FIRST_PAUSE_SECONDS * attempt**2)
