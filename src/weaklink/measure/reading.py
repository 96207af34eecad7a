"""What the tools and counters said of one attempt at a plan."""

from dataclasses import dataclass, field, replace

from weaklink.cpu.work import TCP_HEADER, UDP_HEADER
from weaklink.emulation.plan import Plan
from weaklink.errors import SampleError
from weaklink.scenario.case import sender
from weaklink.scenario.framing import ETHERNET_HEADER_BYTES, ETHERNET_WIRE_BYTES
from weaklink.tools.counters import Span
from weaklink.tools.host_facts import Methods
from weaklink.tools.iperf3 import FlowResult

_STARVED_BELOW = 0.92  # of its quota; on a quiet host a twin spends all of it


@dataclass(frozen=True)
class Reading:
    plan: Plan
    span: Span
    flows: list[FlowResult]
    pings: list[list[tuple[int, float]]] = field(default_factory=list)  # by path: each answer's number and milliseconds
    compressor_share: dict[str, float | None] = field(default_factory=dict)  # by direction
    remarks: list[str] = field(default_factory=list)
    methods: Methods = field(default_factory=Methods)
    host_cores: int = 1
    twin: "Reading | None" = None
    pings_sent: list[int] = field(default_factory=list)  # by path, of a call
    # By direction: its rates in real time, where an earlier reading has found them better.
    known_bits_s: dict[str, float] = field(default_factory=dict)

    @property
    def lanes(self) -> list["Reading"]:
        return [self, self.twin] if self.twin else [self]

    def received_bits_s(self, direction: str | None = None) -> float:
        return sum(flow.received.bits_s for flow in self.flows if direction in (None, flow.direction))

    def sent_bits_s(self, direction: str | None = None) -> float:
        return sum(flow.sent.bits_s for flow in self.flows if direction in (None, flow.direction))

    @property
    def round_trips_ms(self) -> list[float]:
        return [time for answers in self.pings for _, time in answers]

    def payload_bytes(self, node: str, direction: str | None = None) -> float:
        """Through a node's tun, whose counters are read at the same instant as its CPU time."""
        case, host = self.plan.case, self.plan.lane + node
        header = (UDP_HEADER if case.traffic == "udp" else TCP_HEADER) + ETHERNET_HEADER_BYTES * (case.dev == "tap")
        ways = [direction] if direction else case.directions
        carried = [self.span.volume(host, "vpn", sent=sender(way) == node) for way in ways]
        return sum(volume.bytes - header * volume.packets for volume in carried)

    def bare_tcp_payload_bytes(self, node: str) -> float:
        """Returns what a node sent over the link, with no tunnel."""
        volume = self.span.volume(self.plan.lane + node, "wan", sent=True)
        return max(0, volume.bytes - (ETHERNET_HEADER_BYTES + TCP_HEADER) * volume.packets)

    def wire_bytes(self, node: str) -> float:
        """Returns what a node sent, as it would fill a real wire."""
        volume = self.span.volume(self.plan.lane + node, "wan", sent=True)
        if not self.plan.sends_bundles:
            return volume.bytes + (ETHERNET_WIRE_BYTES - ETHERNET_HEADER_BYTES) * volume.packets
        payload = self.bare_tcp_payload_bytes(node)
        frames = max(volume.packets, payload / (self.plan.case.path_mtu - TCP_HEADER))
        return payload + (TCP_HEADER + ETHERNET_WIRE_BYTES) * frames

    @property
    def host_use(self) -> float:
        """Returns the share of its host cores that the whole lab took."""
        return sum(map(self.span.cpu_share, self.span.last.cpu)) / self.host_cores

    def seconds_per_byte(self, node: str, slot: str | None = None) -> float:
        if (payload := self.payload_bytes(node)) <= 0:
            raise SampleError(f"nothing passed through the {self.plan.place(node)}")
        return self.span.cpu_seconds(slot or self.plan.slot_of(node, 0)) / payload

    @property
    def drift(self) -> dict[str, float]:
        """On each limited node, the known lane's cost ÷ what the quotas assumed. Empty without a twin."""
        known = self if self.plan.lane == self.plan.second_lane.known_lane else self.twin
        assumed = self.plan.assumed_cost
        return {node: known.seconds_per_byte(node) / cost for node, cost in assumed.items()} if known else {}

    def spent(self, slot: str) -> float:
        """The share of its quota that a core spends in the long run.

        A window can catch one refill more or less than its share. But a period that ends throttled was spent in full.
        """
        quota, span = self.plan.quotas[slot], self.span
        periods, throttled = span.seconds * 1e6 / quota.period_us, span.throttled_periods(slot)
        return 1.0 if throttled + 1 > periods else min(1.0, span.cpu_share(slot) / quota.share)

    @property
    def quota_spent(self) -> float:
        """By the busiest core."""
        # A window of few periods can end just before a refill; that is no sign of a busy host.
        return max(map(self.spent, self.plan.quotas)) + self.plan.period_seconds / self.span.seconds / 2

    @property
    def starved(self) -> bool:
        """Judged by the twin alone, never by the case's own result. In a pair, either side can vouch for the host."""
        if not self.twin:
            return False
        witnesses = self.lanes if self.plan.is_pair else [self.twin]
        return max(each.quota_spent for each in witnesses) < _STARVED_BELOW

    def from_the_other_side(self) -> "Reading":
        """A pair, with the base as the case."""
        assert self.twin
        return replace(self.twin, twin=replace(self, twin=None))
