"""One case's result: a row of summary.csv."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import core_schema

from weaklink.cpu.ranges import real_box_gain
from weaklink.results.metrics import Metric
from weaklink.results.sample import SUMMARISED, Figures
from weaklink.results.statistics import Estimate
from weaklink.scenario.algorithms import Weakness, weakness
from weaklink.scenario.case import SETTINGS, Case, Value, source_of

# impossible: no host could run it. unsupported: this one cannot. broken: its packets do not fit its path.
Problem = Literal["impossible", "unsupported", "failed", "broken"]
RESULT_COLUMNS = (
    *("status", "note", "mbit_s", "mbit_s_low", "mbit_s_high", "hardware_mbit_s_low", "hardware_mbit_s_high"),
    *("bottleneck", "evidence", "slow_motion", "samples", "stalls", "published_mbit_s"),
    *SUMMARISED,
    *("tunnel_shares_percent", "bond_method", "delay_method"),
)
COLUMNS = (*SETTINGS, *RESULT_COLUMNS)
_TEXT_COLUMNS = ("status", "note", "bottleneck", "evidence", "tunnel_shares_percent", "bond_method", "delay_method")


@dataclass(slots=True, kw_only=True)
class Result(Figures):
    id: int
    case: Case
    settings: dict[str, Value]  # the case, as its columns hold it
    problem: Problem | Literal["unmeasured"] | None = None
    speed: Estimate | None = None  # Mbit/s; for ping, round trips per second
    scores: dict[Metric, Estimate] = field(default_factory=dict)  # those of a call
    status: str = "ok"
    note: str | None = None
    mbit_s: float | None = None
    mbit_s_low: float | None = None
    mbit_s_high: float | None = None
    hardware_mbit_s_low: float | None = None
    hardware_mbit_s_high: float | None = None
    bottleneck: str | None = None
    evidence: str | None = None
    slow_motion: int | None = None
    samples: int = 0
    published_mbit_s: float | None = None
    tunnel_shares_percent: str | None = None
    bond_method: str | None = None
    delay_method: str | None = None
    stalls: int = 0

    @property
    def rate(self) -> float:
        """For sorting and drawing: mbit_s, or 0 where there is none."""
        return self.mbit_s or 0

    @property
    def is_held_by_its_link(self) -> bool:
        """By its rate, or by what its delay, loss and queues leave TCP."""
        return self.bottleneck in ("link", "unknown")

    @property
    def weaknesses(self) -> dict[str, Weakness]:
        """Why the case is unsafe to deploy, by setting."""
        ciphers = [("cipher", cipher) for cipher in dict.fromkeys(self.case.ciphers)]
        used = [*ciphers, ("auth", self.case.auth), ("compression", self.case.compression)]
        return {setting: reason for setting, value in used if (reason := weakness(setting, value))}

    def speed_against(self, other: "Result") -> Estimate | None:
        comparable = (self.case.traffic == "ping") == (other.case.traffic == "ping")
        return self.speed / other.speed if self.speed and other.speed and comparable else None

    def columns(self) -> dict[str, object]:
        return {name: self.settings[name] if name in SETTINGS else getattr(self, name) for name in COLUMNS}

    @classmethod
    def from_columns(cls, stored: object) -> "Result":
        """Returns the result that stored advice holds. It has no interval to compute with."""
        if isinstance(stored, Result):
            return stored
        if not isinstance(stored, Mapping):
            raise ValueError("a result must have named columns")
        found: dict[str, Any] = {name: stored[name] for name in RESULT_COLUMNS if stored.get(name) is not None}
        for name, value in found.items():
            if not isinstance(value, str if name in _TEXT_COLUMNS else int | float):
                raise ValueError(f"a result's {name} is garbled")
        case = Case.from_settings(stored)
        return cls(id=0, case=case, settings=case.settings(), **found)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        """Within a run's facts, a result is stored as its columns."""
        as_columns = core_schema.plain_serializer_function_ser_schema(cls.columns)
        return core_schema.no_info_plain_validator_function(cls.from_columns, serialization=as_columns)


def real_box_change(old: Result, new: Result, low: float, high: float) -> tuple[float, float]:
    """From the interval of new's rate ÷ old's. A box may see no change in CPU time, but a link is as slow for it."""
    if not (old.is_held_by_its_link or new.is_held_by_its_link):
        return real_box_gain(low, high)
    # The same box, at either end of its range.
    ends = [
        after / before
        for end in ("hardware_mbit_s_low", "hardware_mbit_s_high")
        if (before := getattr(old, end)) and (after := getattr(new, end))
    ]
    return min([low, *ends]), max([high, *ends])


def source_among(name: str, results: Sequence[Result]) -> str:
    """Returns where their differences in one setting come from. A profile decides no figure that the link holds."""
    rated = [each for each in results if each.mbit_s]
    if rated and all(each.is_held_by_its_link for each in rated):
        return "measured"
    return source_of(name, [each.case for each in results])
