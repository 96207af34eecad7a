"""One measurement of one case. Its fields are the columns of the samples table."""

from dataclasses import dataclass, field, fields
from typing import Any

from weaklink.errors import SampleError, Unsupported
from weaklink.tools.kernel import Quota


@dataclass(slots=True, kw_only=True)
class Figures:
    """Each is stored with every sample, and reaches summary.csv as the median over a case."""

    send_mbit_s: float | None = None
    receive_mbit_s: float | None = None
    slowest_tunnel_mbit_s: float | None = None
    packets_s: float | None = None
    loss_percent: float | None = None
    idle_rtt_ms: float | None = None
    loaded_rtt_ms: float | None = None
    loaded_rtt_p90_ms: float | None = None
    loaded_rtt_p99_ms: float | None = None
    longest_stall_ms: float | None = None
    fairness: float | None = None
    tcp_window_bytes: float | None = None
    retransmits: float | None = None
    reordered_percent: float | None = None
    device_cpu_percent: float | None = None
    peer_cpu_percent: float | None = None
    device_throttled_percent: float | None = None
    peer_throttled_percent: float | None = None
    link_mbit_s: float | None = None
    link_percent: float | None = None
    wire_ratio: float | None = None
    compressor_percent: float | None = None
    profile_mbit_s: float | None = None
    sample_seconds: float | None = None
    call_jitter_ms: float | None = None
    call_loss_percent: float | None = None


@dataclass(frozen=True)
class TwinCosts:
    """CPU seconds a byte, on each limited node."""

    assumed: dict[str, float]  # by the quotas
    measured: dict[str, float]
    spent: float  # the share of its quota that the twin got


@dataclass(kw_only=True)
class Details:
    """How a sample came about, as its column `details` holds it."""

    seconds: float
    reading_seconds: float  # that reading all counters took
    quotas: dict[str, Quota]  # by slot
    masks: dict[str, dict[str, str]]  # by node
    cpu_seconds: dict[str, float]  # by slot
    round_trips_ms: list[float]
    impairment: str | None  # what made the link's loss, or else its delay
    sack: str | None
    twin: TwinCosts | None = None


@dataclass(slots=True, kw_only=True)
class Sample(Figures):
    mbit_s: float | None = None  # the product of the next three
    iperf3_mbit_s: float | None = None
    slow_motion: float = 1
    pace_correction: float | None = None
    bottleneck: str | None = None
    kept: bool = True
    stalled: bool = False  # then it has no figure
    common_error_percent: float | None = None  # that it shares with its case's other samples, if more than usual
    notes: list[str] = field(default_factory=list)
    tunnel_mbit_s: list[float] = field(default_factory=list)
    bond_method: str | None = None
    delay_method: str | None = None
    # These two are not stored.
    device_share: float | None = None  # of a host core, that an emulated one amounted to
    cost_against_stock: dict[str, float] = field(default_factory=dict)  # CPU time per byte, on each limited node
    # For the record. The program never reads these two.
    details: Details | None = None
    iperf3: list[dict[str, Any]] | None = None

    @property
    def speed(self) -> float:
        """Mbit/s; for ping, round trips per second."""
        return self.mbit_s if self.mbit_s is not None else 1000 / (self.idle_rtt_ms or 0)


SUMMARISED = tuple(each.name for each in fields(Figures))
FIGURE_COLUMNS = (
    "mbit_s",
    "iperf3_mbit_s",
    "slow_motion",
    "pace_correction",
    *SUMMARISED,
    "stalled",
    "common_error_percent",
)


@dataclass
class Outcome:
    """Of one turn: all its attempts, and the problem that ended it, if any."""

    samples: list[Sample] = field(default_factory=list)
    problem: SampleError | Unsupported | None = None

    @property
    def last(self) -> Sample:
        """Without a problem, this one is kept."""
        return self.samples[-1]
