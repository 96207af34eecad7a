"""A running lab, the same on every backend: its files, processes, wiring, quotas and counters."""

import base64
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product

from weaklink import __version__, interruption
from weaklink.emulation.layout import CASE_LANE, LANES, NETWORK_HOSTS, TWIN_LANE, core_slot
from weaklink.emulation.plan import Plan, SecondLane
from weaklink.emulation.planning import Host
from weaklink.emulation.quota import ODD_QUOTA, WHOLE_PERCENT
from weaklink.errors import HostError, SampleError, Unsupported, quoted
from weaklink.lab import wiring
from weaklink.lab.backend import Backend, LabSpec
from weaklink.lab.slot import Slot
from weaklink.resources import data_folder
from weaklink.tools import clock, kernel, openvpn
from weaklink.tools.counters import Snapshot
from weaklink.tools.host_facts import HostFacts, Methods, Tools
from weaklink.tools.kernel import Quota
from weaklink.tools.mask import mask_held

# Each usually takes a few milliseconds. The limits lie between the hundredths that uptime counts.
_LONGEST_READ_SECONDS = 0.015  # of all counters
_LONGEST_WAIT_FOR_READ_SECONDS = 0.025  # after the clock was read
_SNAPSHOT_ATTEMPTS = 4
_DEATH_SECONDS = 30  # a throttled process dies only when it next runs


@dataclass(frozen=True)
class Launch:
    name: str  # unique among running processes, and fit for messages
    slot: str
    arguments: Sequence[str]
    host_cores: Sequence[int] = ()  # default: the slot's
    environment: Mapping[str, str] | None = None
    stdin: str = "/dev/null"


@dataclass(frozen=True)
class Process:
    name: str
    pid: int
    slot: str
    log: str


class Lab:
    def __init__(self, backend: Backend, spec: LabSpec) -> None:
        self.backend, self.spec = backend, spec
        self.scratch, self._log_folder = backend.folders(spec)
        self.slots: dict[str, Slot] = {}
        self._limited: bool | None = None
        self._limiter = ThreadPoolExecutor(1)
        self._lifting: Future[None] | None = None
        self._tools: dict[str | None, Tools] = {}
        self._masks_checked: list[tuple[str, Mapping[str, str]]] = []
        self._scripts_run: dict[tuple[str, str], tuple[tuple[object, ...], str]] = {}  # their arguments and output
        try:
            self.slots.update(backend.start(spec))
            self.hub, self._pids = self.slots["hub"], {name: slot.pid for name, slot in self.slots.items()}
            self.write({script.name: script.read_text() for script in data_folder("netns").glob("*.sh")})
            for steps in zip(*(wiring.link_steps(lane, self._pids) for lane in LANES), strict=True):
                self._run_scripts([("link", arguments) for arguments in steps])
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise HostError(f"cannot make the lab: {error}. See `weaklink doctor`.") from None
            raise

    def close(self) -> None:
        self._limiter.shutdown()
        for step, slot in product((Slot.hang_up, Slot.close), self.slots.values()):
            step(slot)
        self.backend.remove(self.spec)

    def is_whole(self) -> bool:
        try:
            self._run_each(dict.fromkeys(self.slots, "true"))
        except SampleError:
            return False
        return True

    def build_of(self, plan: Plan) -> str | None:
        if plan.lane == CASE_LANE:
            return self.spec.build
        return self.spec.base_build if plan.second_lane is SecondLane.BASE_BUILD else None

    def slot_with(self, build: str | None) -> Slot:
        """Returns one in which a device has that build."""
        lane = CASE_LANE if build == self.spec.build else TWIN_LANE
        return self.slots[core_slot(lane + "device", 0) if build else TWIN_LANE + "device"]

    def cpu_seconds_of(self, slot: Slot, arguments: Sequence[str], environment: Mapping[str, str]) -> float:
        """Runs a program to its end, with no quota, in a slot that is otherwise idle."""
        self._await_lifting()
        before = kernel.cpu_counters(self.read(slot.cgroup_files)).seconds
        slot.run(f"{_assigned(environment)} {shlex.join(arguments)}")
        return kernel.cpu_counters(self.read(slot.cgroup_files)).seconds - before

    def tools(self, build: str | None) -> Tools:
        """Returns the versions that a device with that build has."""
        if build not in self._tools:
            slot = self.slot_with(build)
            found = openvpn.parse_version(slot.run(f"{shlex.quote(self.backend.program(build))} --version; true"))
            iperf3 = slot.run("iperf3 --version | head -n1 | cut -d' ' -f2").strip()
            self._tools[build] = replace(found, iperf3=iperf3, weaklink=__version__)
        return self._tools[build]

    @cached_property
    def host_facts(self) -> HostFacts:
        def said(command: str) -> str:
            return self.slots[TWIN_LANE + "device"].run(f"{command}; true").strip()

        return replace(
            self.backend.facts(),
            machine=said("uname -m"),
            kernel=said("uname -r"),
            cpu=said("grep -m1 -E '^(model name|CPU part)' /proc/cpuinfo | cut -d: -f2"),
            cgroups=said("if [ -e /sys/fs/cgroup/cgroup.controllers ]; then echo v2; else echo v1; fi"),
            core_type=self.backend.host_cores().kind or None,
            cores=len(self.backend.host_cores().threads),
            cores_used=list(self.spec.host_cores),
        )

    @cached_property
    def host(self) -> Host:
        """Whether quotas are rounded is found by asking for an odd one. The hub's namespace carries no traffic."""
        with self.limits({(slot := core_slot("device", 0)): ODD_QUOTA}, lift_slowly=True):
            is_exact = self.snapshot().cpu[slot].quota == ODD_QUOTA
        said = self.hub.run("tc qdisc add dev lo root netem && tc qdisc delete dev lo root && echo works; true")
        return Host(str(self.host_facts.machine), 0 if is_exact else WHOLE_PERCENT, has_netem="works" in said.split())

    @contextmanager
    def limits(
        self, quotas: Mapping[str, Quota], *, meanwhile: Callable[[], None] = lambda: None, lift_slowly: bool = False
    ) -> Iterator[None]:
        """Docker takes a tenth of a second to set or lift them.

        With `lift_slowly`, only the next limits wait for the lifting.
        """
        by_handle = {self.slots[name].handle: quota for name, quota in quotas.items()}
        self._await_lifting()
        setting = self._limiter.submit(self.backend.limit, self.spec, by_handle)
        try:
            meanwhile()
            setting.result()
            yield
        finally:
            self._lifting = self._limiter.submit(self.backend.limit, self.spec, dict.fromkeys(by_handle))
        if not lift_slowly:
            self._await_lifting()

    def _await_lifting(self) -> None:
        lifting, self._lifting = self._lifting, None
        if lifting:
            lifting.result()

    def schedule(self, *, limited: bool) -> None:
        """Where and how all that is launched from now on runs. The hub keeps its right to cut in."""
        if limited != self._limited:
            cores = self.spec.host_cores[:1] if limited else self.spec.host_cores
            steps = [f"taskset -pc {_listed(cores)} {pid}" for pid in self._pids.values()]
            # Without wake-up preemption each process works through its queue, so a packet's cost is steady.
            policy = "--batch" if limited else "--other"
            steps += [f"chrt {policy} -p 0 {pid}" for name, pid in self._pids.items() if name != "hub"]
            self.hub.run(" && ".join(steps))
            if self._limited is not None or not limited:  # a lab starts out fit for limited cases
                self._await_lifting()
                workers = [slot.handle for slot in self.slots.values() if slot is not self.hub]
                self.backend.give_way(self.spec, workers, unlimited=not limited)
            self._limited = limited

    def check_mask(self, slot: str, mask: Mapping[str, str]) -> None:
        if mask and (slot, mask) not in self._masks_checked:
            said = self.slots[slot].run(f"{_assigned(mask)} openssl info -cpusettings; true")
            if not mask_held(mask, said):
                raise Unsupported(f"OpenSSL ignored the instruction-set mask ({quoted(said.strip())}). Use OpenSSL 3")
            self._masks_checked.append((slot, mask))

    def wire(self, plan: Plan, *, with_loss: bool) -> None:
        """Wires both of a plan's lanes."""
        rewired = self._run_scripts([("node", wiring.node_arguments(lane, self._pids)) for lane in plan.lanes])
        for slot in (slot for lane in plan.lanes if lane.lane + "device" in rewired for slot in _hosts_of(lane.lane)):
            self._scripts_run.pop(("endpoint", slot), None)  # their routes went with the old devices
        self._run_scripts([step for lane in plan.lanes for step in wiring.path_steps(lane, with_loss=with_loss)])

    def methods(self, lane: str) -> Methods:
        """Returns what the scripts chose. Each prints a line such as `bond: nftables` for that."""
        said = "\n".join(output for (_, slot), (_, output) in self._scripts_run.items() if slot in _hosts_of(lane))
        return Methods(**dict(re.findall(r"^(bond|delay|loss|sack): (.*)", said, re.MULTILINE)))

    def _run_scripts(self, steps: Sequence[wiring.Step]) -> set[str]:
        """Runs those that did not last run with these very arguments, slots side by side. Returns those slots."""
        due: dict[str, list[tuple[str, tuple[object, ...]]]] = defaultdict(list)
        for script, arguments in steps:
            if any(self._scripts_run.get((script, slot), [None])[0] != words for slot, words in arguments.items()):
                for slot, words in arguments.items():
                    self._scripts_run.pop((script, slot), None)  # a script that fails leaves nothing known
                    due[slot].append((script, words))
        for turn in range(max(map(len, due.values()), default=0)):
            now = {slot: scripts[turn] for slot, scripts in due.items() if turn < len(scripts)}
            said = self._run_each(
                {
                    slot: shlex.join(["sh", self.path(f"{script}.sh"), *map(str, words)])
                    for slot, (script, words) in now.items()
                }
            )
            self._scripts_run |= {(script, slot): (words, said[slot]) for slot, (script, words) in now.items()}
        return set(due)

    def snapshot(self, protocols_of: Collection[str] = ()) -> Snapshot:
        """A pause between files would set one stretch's CPU time against another's bytes, so a slow read is redone."""
        cgroups = {name: slot.cgroup_files for name, slot in self.slots.items()}
        net = {name: f"/proc/{self._pids[name]}/net" for name in NETWORK_HOSTS}
        devices = {name: f"{folder}/dev" for name, folder in net.items() if not name.endswith("-lan")}
        hosts = chain(*map(_hosts_of, protocols_of))
        protocols = {name: (f"{net[name]}/snmp", f"{net[name]}/netstat") for name in hosts}
        paths = [*chain(*cgroups.values(), devices.values(), *protocols.values())]
        timed_paths = shlex.join([clock.UPTIME, *paths, clock.UPTIME])
        for _ in range(_SNAPSHOT_ATTEMPTS):
            output = self.hub.run(f"{clock.COMMAND}; grep -Hs '' {timed_paths}; true")
            (began,), files = clock.instants(output), kernel.split_files(output)
            first, last = clock.uptimes(files[clock.UPTIME])
            if last - first <= _LONGEST_READ_SECONDS and first - began.uptime <= _LONGEST_WAIT_FOR_READ_SECONDS:
                break
        if missing := [path for path in paths if path not in files]:
            raise SampleError(f"cannot read {missing[0]}; part of the lab has gone")
        return Snapshot(
            began,
            last - first,
            {name: kernel.cpu_counters({path: files[path] for path in own}) for name, own in cgroups.items()},
            {name: kernel.interface_counters(files[path]) for name, path in devices.items()},
            {
                name: kernel.protocol_counters("\n".join(files[path] for path in pair))
                for name, pair in protocols.items()
            },
        )

    def path(self, name: str) -> str:
        return f"{self.scratch}/{name}"

    def write(self, files: Mapping[str, str | bytes]) -> None:
        steps = ["true"]
        for name, content in files.items():
            target = shlex.quote(self.path(name))
            if isinstance(content, str):
                steps.append(f"printf %s {shlex.quote(content)} >{target}")
            else:
                steps.append(f"printf %s {base64.b64encode(content).decode()} | base64 -d >{target}")
        self.hub.run(" && ".join(steps))

    def read(self, paths: Iterable[str]) -> dict[str, str]:
        """In one step; a missing file reads as empty."""
        paths = list(paths)
        found = kernel.split_files(self.hub.run(f"grep -aHs '' {shlex.join(paths)}; true"))
        return {path: found.get(path, "") for path in paths}

    def _run_each(self, scripts: Mapping[str, str]) -> dict[str, str]:
        """One script per slot, side by side."""
        for slot, script in scripts.items():
            self.slots[slot].submit(script)
        return {slot: self.slots[slot].result() for slot in scripts}

    def launch(self, launches: Sequence[Launch]) -> list[Process]:
        logs = {launch.name: self._log_folder + "/" + re.sub(r"\W", "-", launch.name) + ".log" for launch in launches}
        scripts: dict[str, str] = {}
        for launch in launches:
            words = [_assigned(launch.environment or {})]
            words += ["taskset", "-c", _listed(launch.host_cores)] if launch.host_cores else []
            log = shlex.quote(logs[launch.name])
            command = f"{' '.join(words)} {shlex.join(launch.arguments)} <{shlex.quote(launch.stdin)} >{log} 2>&1"
            scripts[launch.slot] = scripts.get(launch.slot, "") + f"true >{log}; {command} & echo pid $!\n"
        pids = {
            slot: iter([int(line[4:]) for line in output.splitlines() if line.startswith("pid ")])
            for slot, output in self._run_each(scripts).items()
        }
        return [Process(launch.name, next(pids[launch.slot]), launch.slot, logs[launch.name]) for launch in launches]

    def states(self, processes: Collection[Process]) -> dict[Process, str]:
        """The kernel's state letter for each that still runs. A reused process id has another parent."""
        stats = self.read(f"/proc/{process.pid}/stat" for process in processes) if processes else {}
        found = {
            process: kernel.state_and_parent(stat)
            for process in processes
            if (stat := stats[f"/proc/{process.pid}/stat"])
        }
        return {
            process: state
            for process, (state, parent) in found.items()
            if parent == self._pids[process.slot] and state != "Z"
        }

    def fatal_signal(self, process: Process) -> str | None:
        """What killed a process that has ended, in words. Its log would say nothing of that."""
        said = self.slots[process.slot].run(
            f"wait {process.pid} 2>/dev/null; status=$?; [ $status -le 128 ] || echo signal $(kill -l $status)"
        )
        return f"it was killed by SIG{found[1]}" if (found := re.search(r"^signal (\w+)", said, re.MULTILINE)) else None

    def send(self, signal: str, running: Collection[Process]) -> None:
        """Pass only what `states` has just found running."""
        if running:
            self.hub.run(f"kill -{signal} {' '.join(str(process.pid) for process in running)}; true")

    def wait_for_exit(self, processes: Collection[Process], seconds: float) -> bool:
        return interruption.wait_until(lambda: not self.states(processes), seconds)

    def kill(self, processes: Collection[Process]) -> None:
        self.send("KILL", running := self.states(processes))
        self.wait_for_exit(running, _DEATH_SECONDS)

    def logs(self, processes: Collection[Process]) -> dict[Process, str]:
        texts = self.read(process.log for process in processes) if processes else {}
        return {process: texts[process.log] for process in processes}

    def lacking(self, processes: Collection[Process], pattern: str) -> list[Process]:
        """Those whose log has no match yet."""
        logs = shlex.join(process.log for process in processes)
        silent = self.hub.run(f"grep -LE {shlex.quote(pattern)} {logs}; true").splitlines()
        return [process for process in processes if process.log in silent]


def _listed(cores: Sequence[int]) -> str:
    return ",".join(map(str, cores))


def _assigned(environment: Mapping[str, str]) -> str:
    return " ".join(f"{name}={shlex.quote(value)}" for name, value in environment.items())


def _hosts_of(lane: str) -> list[str]:
    return [name for name in NETWORK_HOSTS if name.startswith(TWIN_LANE) == (lane == TWIN_LANE)]
