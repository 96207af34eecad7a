"""Advice on one box: the changes that were tried, each weighed against the set-up as it stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, ConfigDict

from weaklink.cpu.ranges import RANGES
from weaklink.results.metrics import LATENCY
from weaklink.results.result import Result, real_box_change
from weaklink.scenario.case import Value, source_of, written

_SMALLEST_GAIN, _SMALLEST_RELIEF = 1.03, 1.25  # in speed and in delay, that are worth an edit
_LARGE_GAIN = 1.25
_LARGE_RELIEF = 2.0
_PLAIN_LOSS = 0.9  # a ratio this low is not chased, however wide its interval
_LEAST_SPEED_KEPT = 0.8  # by a cure for delay
_FALSE_WINS = 0.05
Aim = Literal["throughput", "latency"]


@dataclass
class TriedChange:
    """Its fields are those of the JSON output."""

    change: str
    settings: dict[str, Value]
    mbit_s: float | None
    bottleneck: str | None
    evidence: str | None
    note: str | None
    ratio: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None
    beats_noise: bool = False
    advised: bool = False
    edits: Sequence[str] = ()
    source: str = ""  # of its gain: modelled, measured or partly measured
    hardware_ratio_low: float | None = None
    hardware_ratio_high: float | None = None
    aim: Aim = "throughput"  # for latency, the ratios are then of the delay before ÷ after
    loaded_rtt_ms: float | None = None
    diff: Sequence[str] = ()
    other_end: str = ""
    keeps_the_speed: bool = True  # enough of it, for a cure for delay
    kind: str = ""  # changes of one kind exclude each other

    @property
    def is_unsure(self) -> bool:
        """Whether it seems worth an edit, and may be noise."""
        return (self.ratio or 0) >= (
            _SMALLEST_RELIEF if self.aim == "latency" else _SMALLEST_GAIN
        ) and not self.beats_noise

    @property
    def may_hide_a_large_gain(self) -> bool:
        """Then a user would miss it, so it is sampled on past the usual time."""
        large = _LARGE_RELIEF if self.aim == "latency" else _LARGE_GAIN
        is_open = self.keeps_the_speed and not self.beats_noise
        return is_open and (self.ratio_high or 0) >= large and (self.ratio or 0) > _PLAIN_LOSS


@dataclass
class OffloadAdvice:
    """What it takes for a config to use kernel offload (DCO), and what that may give."""

    usable: bool
    published_gain: float
    estimated_mbit_s: float | None
    needs: str
    usable_after_edit: bool = True
    diff: list[str] = field(default_factory=list)
    by_hand: list[str] = field(default_factory=list)
    other_end: str = ""
    measured: bool = False


class BoxAdvice(BaseModel):
    model_config = ConfigDict(defer_build=True)

    current: Result
    changes: list[TriedChange]  # the greatest gain first
    combined: list[TriedChange]
    call: Result | None = None  # the set-up as it stands, with a call beside its load
    diff: list[str] = []
    dco: OffloadAdvice | None = None


def weighed(
    title: str, settings: Mapping[str, object], result: Result, current: Result, tries: int, aim: Aim
) -> TriedChange:
    shown = {name: written(value) for name, value in settings.items()}
    entry = TriedChange(title, shown, result.mbit_s, result.bottleneck, result.evidence, result.note, aim=aim)
    entry.loaded_rtt_ms = result.loaded_rtt_ms
    differing = [name for name in settings if getattr(result.case, name) != getattr(current.case, name)]
    sources = {source_of(name, [result.case, current.case]) for name in differing}
    entry.source = sources.pop() if len(sources) == 1 else "partly measured"
    if aim == "latency":
        entry.keeps_the_speed = result.rate >= _LEAST_SPEED_KEPT * current.rate
        gain = result.scores[LATENCY] / current.scores[LATENCY] if LATENCY in result.scores else None
    else:
        gain = result.speed_against(current)
    if not gain:
        return entry
    entry.ratio, (entry.ratio_low, entry.ratio_high) = gain.value, gain.interval()
    # Of several tries, one may win by chance, so the interval is widened for their number.
    is_sure = gain.interval(1 - _FALSE_WINS / tries)[0] > 1
    entry.beats_noise = entry.keeps_the_speed and entry.is_unsure and is_sure
    if result.evidence and entry.source == "modelled":
        # A cipher's share of the work is as uncertain as the cost of a packet.
        factor = RANGES[result.evidence].factor
        ends = (gain.value**power for power in (1 / factor, 1 if result.bottleneck == "link" else factor))
        entry.hardware_ratio_low, entry.hardware_ratio_high = min(found := [*ends, *gain.interval()]), max(found)
    elif result.evidence and aim == "throughput":
        entry.hardware_ratio_low, entry.hardware_ratio_high = real_box_change(current, result, *gain.interval())
    elif result.evidence:  # a real line may buffer less than this one, and leave less to gain
        entry.hardware_ratio_low, entry.hardware_ratio_high = min(1, entry.ratio_low), entry.ratio_high
    return entry
