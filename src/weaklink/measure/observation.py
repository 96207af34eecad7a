"""What the tools and counters said about one lane."""

from dataclasses import dataclass

from weaklink.errors import SampleError
from weaklink.lab.counters import Span
from weaklink.measure.setup import Setup
from weaklink.measure.traffic import FlowResult


@dataclass(frozen=True)
class Observation:
    setup: Setup
    span: Span
    flows: list[FlowResult]
    round_trips_ms: list[float]
    compressor_share: dict[str, float | None]  # by direction
    remarks: list[str]
    methods: dict[str, str]
    host_cores: int

    def received_bits_s(self, direction: str | None = None) -> float:
        return sum(flow.received.bits_s for flow in self.flows if direction in (None, flow.direction))

    def sent_bits_s(self, direction: str | None = None) -> float:
        return sum(flow.sent.bits_s for flow in self.flows if direction in (None, flow.direction))

    def seconds_per_byte(self, node: str, slot: str | None = None) -> float:
        """CPU time per payload byte through a node's tun, whose counters are read at the same instant."""
        case, host = self.setup.case, self.setup.lane + node
        header = 28 if case.traffic == "udp" else 52
        carried = [
            self.span.traffic(host, "vpn", sent=(way == "send") == (node == "device")) for way in case.directions
        ]
        if (payload := sum(traffic.bytes - header * traffic.packets for traffic in carried)) <= 0:
            raise SampleError(f"nothing passed through the {self.setup.place(node)}")
        return self.span.cpu_seconds(slot or self.setup.slot_of(node, 0)) / payload
