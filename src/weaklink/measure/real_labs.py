"""What lies behind the door outside of tests: labs on a backend."""

import math
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property

from weaklink.emulation.plan import Plan
from weaklink.errors import HostError, QuotaNotHeld, SampleError, StepFailed, Unsupported
from weaklink.lab import locks
from weaklink.lab.backend import Backend, LabSpec
from weaklink.lab.choice import BackendChoice, choose_backend, remove_leftovers
from weaklink.lab.running import Lab, Launch
from weaklink.measure.labs import Item, Reservation
from weaklink.measure.observe import observe
from weaklink.measure.reading import Reading
from weaklink.streams import say
from weaklink.tools import keys, openvpn
from weaklink.tools.host_facts import Build, Tools
from weaklink.tools.kernel import Quota
from weaklink.tools.mask import mask_for

_LONGEST_PROGRAM_SECONDS = 600
_MASK_TRIALS = 3
_BEYOND_NOISE = 3


class RealObserver(Lab):
    def observe(self, plan: Plan, seconds: float) -> Reading:
        return observe(self, plan, seconds)

    def mask_effect(self, build: str | None) -> float:
        if build not in self._mask_effects:
            slot, mask = self.slot_with(build), mask_for([], self.host.machine)
            command = openvpn.self_test(self.backend.program(build), self.put_file("mask.key", keys.STATIC_KEY))
            masked = unmasked = math.inf
            for _ in range(_MASK_TRIALS):  # noise only ever adds time
                try:
                    masked = min(masked, self.cpu_seconds_of(slot, command, mask))
                    unmasked = min(unmasked, self.cpu_seconds_of(slot, command, {}))
                except StepFailed as error:
                    raise Unsupported(f"its mask cannot be proved without --test-crypto, and {error}") from None
                if masked > _BEYOND_NOISE * unmasked:
                    break
            self._mask_effects[build] = masked / unmasked
        return self._mask_effects[build]

    @cached_property
    def _mask_effects(self) -> dict[str | None, float]:
        return {}

    def put_file(self, name: str, text: str) -> str:
        self.write({name: text})
        return self.path(name)

    def run_programs(
        self, programs: Mapping[str, Sequence[str]], quotas: Mapping[str, Quota], mask: Mapping[str, str]
    ) -> list[str]:
        self.schedule(limited=True)
        for slot in programs:
            self.check_mask(slot, mask)
        with self.limits(quotas):
            for slot, counters in self.snapshot().cpu.items():
                if counters.quota != quotas.get(slot):
                    raise QuotaNotHeld(f"the quota of {slot} read back as {counters.quota}, not {quotas.get(slot)}")
            processes = self.launch(
                [Launch(f"timing in {slot}", slot, programs[slot], environment=mask) for slot in programs]
            )
            try:
                if not self.wait_for_exit(processes, _LONGEST_PROGRAM_SECONDS):
                    raise SampleError(f"{next(iter(programs.values()))[0]} hung")
            finally:
                self.kill(processes)
        return list(self.logs(processes).values())


class RealLabs:
    def __init__(self, choice: BackendChoice) -> None:
        self._choice = choice
        self._builds: dict[str | None, Build] = {}

    @cached_property
    def backend(self) -> Backend:
        """It is looked for only when it is needed, since some commands turn out to need no lab."""
        return choose_backend(self._choice)

    def build(self, name: str | None) -> Build:
        if name not in self._builds:
            self._builds[name] = Build(name, self.backend.prepare(name), self.backend.name)
        return self._builds[name]

    def stock_tools(self) -> Tools:
        return openvpn.parse_version(self.backend.stock_version())

    def core_count(self) -> int:
        return len(self.backend.host_cores().threads)

    @contextmanager
    def reserved(self, fewest: int, most: int) -> Iterator[Reservation]:
        try:
            if dead := remove_leftovers():
                say(f"Removed what {len(dead)} dead run{'s' * (len(dead) > 1)} left behind.")
        except HostError as error:  # what cannot be removed now does not stand in this run's way
            say(f"A dead run left something behind. {error}")
        available, machine = self.backend.host_cores(), self.backend.machine_mark()
        with locks.locked_cores(available, fewest, most, machine) as cores, locks.run_label() as run:
            yield Reservation(run, cores)

    def start(self, spec: LabSpec) -> RealObserver:
        return RealObserver(self.backend, spec)

    def now(self) -> float:
        return time.monotonic()

    def shuffled(self, items: Sequence[Item]) -> list[Item]:
        return random.sample(items, len(items))
