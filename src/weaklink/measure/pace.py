"""The pace tunnel: the case's stock twin, run at the same time, on the same host core, under the same quota.

A host's moods slow kernel work, table look-ups and arithmetic by different amounts, so only a tunnel
that does the same kinds of work suffers the same noise. The twin keeps what a profile has figures for.
All else is stock: one tunnel, the stock OpenVPN, UDP transport, default tuning, an open link.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from weaklink.cpu.payload import Payload
from weaklink.cpu.quota import Quota
from weaklink.lab.backend import NODES, PACE_LANE
from weaklink.measure.observation import Observation
from weaklink.measure.setup import NodeSetup, Setup
from weaklink.scenario.case import HOST, Case

_OPEN_LINK_BITS_S = 20e9  # never full, but it passes through a shaper, as a case's link does
_MOST_FLOWS = 64  # by then the windows are at their smallest
_STARVED_BELOW = 0.92
TOLERANCE = 2.0  # how far the pace tunnel's cost may be from what the quotas assumed
_LARGEST_STEP = 4.0


def stock_twin(case: Case) -> Case:
    return Case(
        HOST,
        role=case.role,
        cipher=case.ciphers[0],
        auth=case.auth,
        compression="lzo" if case.compression == "lzo-adaptive" else case.compression,
        keying=case.keying,
        layout="bond" if case.layout == "bond" else "parallel",
        traffic="udp" if case.traffic == "udp" else "tcp",
        streams=_flows_per_process(case) if case.traffic == "tcp" else 1,
        datagram_bytes=case.datagram_bytes,
        direction=case.direction,
    ).normalised()


def _flows_per_process(case: Case) -> int:
    """The lab gives many flows small windows, which draw more acknowledgements. The twin must bear those too."""
    return min(_MOST_FLOWS, case.streams * (case.tunnels if case.layout == "server" else 1))


def pace_setup(twin: Case, payload: Payload, nodes: Mapping[str, NodeSetup], expected_bits_s: float) -> Setup:
    one_core = {
        node: NodeSetup(1, setup.quota and out_of_step(setup.quota), setup.mask) for node, setup in nodes.items()
    }
    return Setup(twin, payload, one_core, dict.fromkeys(NODES, _OPEN_LINK_BITS_S), expected_bits_s, lane=PACE_LANE)


def out_of_step(quota: Quota) -> Quota:
    """Whichever lane wakes first warms the caches for the other. Unequal periods make them take turns."""
    return Quota(round(quota.quota_us * 23 / 25), round(quota.period_us * 23 / 25))


@dataclass(frozen=True)
class PaceReading:
    """CPU seconds per payload byte on each limited node."""

    assumed: dict[str, float]  # when the quotas were worked out
    measured: dict[str, float]
    spent: float  # the share of its quota that the busier node got to use

    @property
    def disturbed(self) -> bool:
        return self.spent < _STARVED_BELOW or self.strays(TOLERANCE)

    def slowness(self, node: str) -> float:
        return self.measured[node] / self.assumed[node]

    def strays(self, factor: float) -> bool:
        return any(not 1 / factor <= self.slowness(node) <= factor for node in self.assumed)

    def next_cost(self, node: str) -> float:
        """What to assume from now on. A pause of the host is charged to whatever ran, so a wild reading is bounded."""
        return self.assumed[node] * min(max(self.slowness(node), 1 / _LARGEST_STEP), _LARGEST_STEP)


def read_pace(observation: Observation, assumed: Mapping[str, float]) -> PaceReading:
    span, quotas = observation.span, observation.setup.quotas
    # A window of few periods can end just before a refill; that is no sign of a busy host.
    slack = observation.setup.period_seconds / span.seconds / 2
    return PaceReading(
        dict(assumed),
        {node: observation.seconds_per_byte(node) for node in assumed},
        max(span.cpu_share(slot) / quota.share for slot, quota in quotas.items()) + slack,
    )
