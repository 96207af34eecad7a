"""What a comparison or a gate may go by."""

from dataclasses import dataclass

from weaklink.results.sample import Figures, Sample
from weaklink.scenario import values

_LEAST_MS = 0.001  # ping's resolution


@dataclass(frozen=True)
class Metric:
    column: str
    title: str
    unit: str

    @property
    def is_of_a_call(self) -> bool:
        return self is not THROUGHPUT

    def figure(self, figures: Figures) -> float | None:
        found: float | None = getattr(figures, self.column)
        return found

    def score(self, sample: Sample) -> float | None:
        """Positive, and the larger the better."""
        if not self.is_of_a_call:
            return sample.speed
        if (figure := self.figure(sample)) is None:
            return None
        return 100 - figure if self.unit == "%" else 1 / max(figure, _LEAST_MS)

    def change(self, score_ratio: float | None) -> float | None:
        """As people think of it: for a delay, more is worse."""
        return 1 / score_ratio if score_ratio and self.unit == "ms" else score_ratio


THROUGHPUT = Metric("mbit_s", "speed", "Mbit/s")
LATENCY = Metric("loaded_rtt_ms", "delay", "ms")
METRICS = {
    "throughput": THROUGHPUT,
    "latency": LATENCY,
    "latency-p90": Metric("loaded_rtt_p90_ms", "p90 delay", "ms"),
    "latency-p99": Metric("loaded_rtt_p99_ms", "p99 delay", "ms"),
    "jitter": Metric("call_jitter_ms", "jitter", "ms"),
    "loss": Metric("call_loss_percent", "call packets delivered", "%"),
}


def parse_metric(typed: str) -> Metric:
    """By its name or its column's."""
    return METRICS[
        values.one_of(*METRICS, delay="latency", **{each.column: name for name, each in METRICS.items()})(typed)
    ]
