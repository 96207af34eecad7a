"""What two protocols cost, under a class model or a CPU profile. The fields are those of the JSON output."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProtocolCost:
    name: str
    cost: float
    server_ms: float | None = None  # these four only under a CPU profile
    handshakes_s: float | None = None
    reconnect_seconds: float | None = None
    evidence: str | None = None


@dataclass(frozen=True)
class ProtocolComparison:
    protocols: list[ProtocolCost]
    ratio: float  # the first one's cost ÷ the second's
    unit: str
    warnings: list[str]
    model: str | None = None
    cpu: str | None = None
    clients: int | None = None
