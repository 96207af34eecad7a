"""Everything that the lab must be told to run a case. Rates and times here are the lab's own, after slow motion."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from weaklink.cpu.payload import Payload
from weaklink.emulation.layout import CASE_LANE, TWIN_LANE, core_slot
from weaklink.emulation.quota import PERIOD_US
from weaklink.scenario.case import NODES, Case, sender
from weaklink.tools.kernel import Quota


@dataclass(frozen=True)
class NodePlan:
    cores: int = 1
    quota: Quota | None = None  # for each core
    mask: Mapping[str, str] = field(default_factory=dict)
    excess: float = 1  # its quota ÷ the one that it should have, where that cannot be given
    real_bits_s: float = math.inf  # what its CPU should manage, under a quota


UNLIMITED_NODES = dict.fromkeys(NODES, NodePlan())


@dataclass(frozen=True)
class Capacity:
    """What a case's CPUs carry on an open link, in real time."""

    bits_s: float  # of payload, in all directions together
    node: str  # whose CPU is then full
    core_use: Mapping[str, float]  # of each emulated node's busiest core, at that rate
    wire_ratio: Mapping[str, float]  # by sending node: bits on the link for each of payload
    host_seconds_per_byte: float  # that the whole lane takes


class SecondLane(Enum):
    """What runs beside the case. In a gate, the base may take the twin's place."""

    TWIN = auto()
    STOCK_BASE = auto()  # a base that is just what the twin would be
    TUNED_BASE = auto()  # a base with other settings
    BASE_BUILD = auto()  # a base with an OpenVPN build of its own

    @property
    def known_lane(self) -> str:
        """The lane whose cost is known beforehand, and so shows the host's drift."""
        return TWIN_LANE if self in (SecondLane.TWIN, SecondLane.STOCK_BASE) else CASE_LANE


@dataclass(frozen=True)
class Plan:
    case: Case
    payload: Payload
    nodes: Mapping[str, NodePlan]
    link_bits_s: Mapping[str, float]  # what the shapers are set to, by the node that sends
    expected_bits_s: float = math.inf  # what the CPUs should manage, over all flows
    slow_motion: int = 1
    time_scale: float = 1  # how much slower than life the lab really runs: slow_motion, but for tiny or rounded quotas
    offered_bits_s: Mapping[str, float] = field(default_factory=dict)  # UDP only: by direction, over all paths
    lane: str = CASE_LANE
    twin: "Plan | None" = None  # runs beside it
    second_lane: SecondLane = SecondLane.TWIN
    assumed_cost: Mapping[str, float] = field(
        default_factory=dict
    )  # CPU seconds a byte, in the lane whose cost is known
    real_link_bits_s: Mapping[str, float] = field(default_factory=dict)  # the case's own, in real time
    capacity: Capacity | None = None  # where a shaper stands in for the CPUs, in place of quotas
    expects_full_link: bool = False  # with no quota and no capacity: the host's CPU is taken to have time to spare

    @property
    def lanes(self) -> list["Plan"]:
        return [self, self.twin] if self.twin else [self]

    @property
    def is_pair(self) -> bool:
        """Whether both lanes give figures: a gate's candidate, and its base."""
        return self.second_lane is not SecondLane.TWIN

    @property
    def quotas(self) -> dict[str, Quota]:
        return {slot: quota for node in NODES if (quota := self.nodes[node].quota) for slot in self.core_slots(node)}

    @property
    def limited(self) -> bool:
        return bool(self.quotas)

    @property
    def on_one_core(self) -> bool:
        """Only `cpu: host`, the bare link and ping have the host's other cores too."""
        return self.limited or bool(self.capacity)

    @property
    def sends_bundles(self) -> bool:
        """On the bare link TCP sends many segments as one, as it must if a host is to fill a fast link."""
        return not self.case.tunnels and self.case.traffic == "tcp" and not self.case.link_loss.percent

    @property
    def packed_share(self) -> float:
        """What is left of the payload after compression."""
        return self.payload.ratio if self.case.compresses else 1

    def is_shaped_as_cpu(self, node: str) -> bool:
        """Whether the shaper on what this node sends stands for a CPU, and not for the link."""
        shaped = self.link_bits_s[node] * self.time_scale
        return bool(self.capacity) and not math.isclose(shaped, self.real_link_bits_s[node])

    @property
    def fills_its_link(self) -> bool:
        """Whether the link carries less than the emulated CPUs, in some direction."""
        return bool(self.capacity) and not all(map(self.is_shaped_as_cpu, NODES))

    def core_slots(self, node: str) -> list[str]:
        if self.lane == TWIN_LANE:
            return [core_slot(self.lane + node, 0) if self.second_lane is SecondLane.BASE_BUILD else self.lane + node]
        return [core_slot(node, index) for index in range(self.nodes[node].cores)]

    def slot_of(self, node: str, process: int) -> str:
        return self.core_slots(node)[process % self.nodes[node].cores]

    def traffic_slot(self, node: str) -> str:
        """In whose namespace traffic begins or ends on a node's side."""
        return f"{self.lane}{node}-lan" if self.case.role == "router" else self.lane + node

    def place(self, node: str) -> str:
        """For messages and file names."""
        return node if self.lane == CASE_LANE else f"{'base' if self.is_pair else 'twin'}'s {node}"

    @property
    def period_seconds(self) -> float:
        return max((quota.period_us for quota in self.quotas.values()), default=PERIOD_US) / 1e6

    @property
    def round_trip_seconds(self) -> float:
        return 2 * self.case.link_delay.seconds * self.time_scale

    @property
    def jitter_seconds(self) -> float:
        return self.case.link_jitter.seconds * self.time_scale

    def bits_s(self, direction: str) -> float:
        """The most that the CPUs and the link should let through one way, before compression."""
        ways = 1 if self.capacity else len(self.case.directions)  # the shapers have shared the CPUs out already
        return min(self.expected_bits_s / ways, self.link_bits_s[sender(direction)])

    @property
    def slowest_bits_s(self) -> float:
        return min(map(self.bits_s, self.case.directions))

    @property
    def flow_count(self) -> int:
        return self.case.paths * self.case.streams * len(self.case.directions)

    def host_cores_of(self, node: str, process: int, host_cores: Sequence[int]) -> Sequence[int]:
        """Unlimited and pinned, each OpenVPN has a host core of its own, as far as they go."""
        if self.on_one_core or not self.case.pinned:
            return ()
        return [host_cores[(2 * process + (node == "peer") + 2 * process // len(host_cores)) % len(host_cores)]]
