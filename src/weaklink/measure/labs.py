"""The one door to the lab. A workflow is handed a `Labs`, and tests hand it a stand-in."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, TypeVar

from weaklink.emulation.plan import Plan
from weaklink.emulation.planning import Host
from weaklink.lab.backend import LabSpec
from weaklink.measure.reading import Reading
from weaklink.tools.host_facts import Build, HostFacts, Tools
from weaklink.tools.kernel import Quota

Item = TypeVar("Item")


class Observer(Protocol):
    """One running lab, as far as measuring needs it. It retries nothing, and corrects nothing."""

    @property
    def host(self) -> Host: ...

    @property
    def host_facts(self) -> HostFacts: ...

    def tools(self, build: str | None) -> Tools: ...

    def observe(self, plan: Plan, seconds: float) -> Reading:
        """Makes one attempt at a plan."""

    def run_programs(
        self, programs: Mapping[str, Sequence[str]], quotas: Mapping[str, Quota], mask: Mapping[str, str]
    ) -> list[str]:
        """Runs one program in each slot, side by side, and returns their output."""

    def put_file(self, name: str, text: str) -> str:
        """Returns the path at which those programs find it."""

    def mask_effect(self, build: str | None) -> float:
        """Returns the time that this build takes for AES with the host's instructions masked ÷ without."""

    def is_whole(self) -> bool: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Reservation:
    run: str  # the label on all that is made under it
    cores: Sequence[int]  # of the host, which no other run is using


class Labs(Protocol):
    """Whatever starts labs, with all else that differs from one run to the next: cores, the clock and chance."""

    def build(self, name: str | None) -> Build:
        """Makes ready to start labs with this OpenVPN, or raises HostError with the cure."""

    def stock_tools(self) -> Tools:
        """Returns the stock OpenVPN's version, with no lab."""

    def core_count(self) -> int: ...

    def reserved(self, fewest: int, most: int) -> AbstractContextManager[Reservation]:
        """Takes the cores that are free, up to `most`. It waits only while there are not `fewest`."""

    def start(self, spec: LabSpec) -> Observer: ...

    def now(self) -> float:
        """Returns seconds on a monotonic clock."""

    def shuffled(self, items: Sequence[Item]) -> list[Item]: ...
