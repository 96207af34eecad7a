"""One measurement of one case."""

from dataclasses import dataclass, field
from typing import Any

# Each is a column of the samples table. Those in SUMMARISED reach summary.csv as the median over a case.
SUMMARISED = (
    "send_mbit_s",
    "receive_mbit_s",
    "slowest_tunnel_mbit_s",
    "packets_s",
    "loss_percent",
    "idle_rtt_ms",
    "loaded_rtt_ms",
    "loaded_rtt_p90_ms",
    "loaded_rtt_p99_ms",
    "longest_stall_ms",
    "fairness",
    "tcp_window_bytes",
    "retransmits",
    "reordered_percent",
    "device_cpu_percent",
    "peer_cpu_percent",
    "device_throttled_percent",
    "peer_throttled_percent",
    "link_mbit_s",
    "link_percent",
    "wire_ratio",
    "compressor_percent",
    "profile_mbit_s",
)
FIGURES = ("mbit_s", "iperf3_mbit_s", "slow_motion", "pace_correction", *SUMMARISED)


@dataclass(frozen=True)
class Sample:
    figures: dict[str, float | None]
    bottleneck: str | None = None
    notes: list[str] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    iperf3: list[dict[str, Any]] = field(default_factory=list)
    kept: bool = True
