"""Intervals. Noise here is a proportion of the rate, so they are worked out on logarithms."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

# From sample to sample, on a noisy virtual machine. Only a lone sample's interval rests on these.
_SPREAD_OF_FULL_LINK, SPREAD_WITH_TWIN, _SPREAD_OTHERWISE = 0.015, 0.025, 0.12
_NOISIEST_HOST = 4  # times those
CALIBRATION_ERROR = 0.01  # what the twin does not cancel, and repeating a sample does not shrink
FEWEST_SAMPLES = 2  # that have a spread; enough for a figure that is the profile's by construction
_MOST_BORROWED = 8  # degrees of freedom; so a case that is noisier than its kind soon shows it
_WIDEST_LOG = 50  # keeps exp() finite
_MEDIAN_PENALTY = 1.2  # a median's standard error, against a mean's


def usual_spread(*, emulated: bool, bottleneck: str | None) -> float:
    """Without a twin or a full link, nothing steadies a figure."""
    if bottleneck == "link":
        return _SPREAD_OF_FULL_LINK
    return SPREAD_WITH_TWIN if emulated and bottleneck in ("device", "peer") else _SPREAD_OTHERWISE


@dataclass(frozen=True)
class Scatter:
    """Of samples around their own case's mean."""

    squares: float = 0
    freedom: int = 0

    @classmethod
    def of(cls, values: Sequence[float]) -> "Scatter":
        logs = [math.log(value) for value in values]
        mean = statistics.fmean(logs)
        return cls(sum((log - mean) ** 2 for log in logs), len(logs) - 1)

    def __add__(self, other: "Scatter") -> "Scatter":
        return Scatter(self.squares + other.squares, self.freedom + other.freedom)

    def __sub__(self, other: "Scatter") -> "Scatter":
        return Scatter(max(0, self.squares - other.squares), self.freedom - other.freedom)


def is_the_hosts_noise(scatter: Scatter) -> bool:
    """Whether the noisiest host could have scattered a twin's samples so, within three deviations of the squares."""
    return scatter.squares <= (_NOISIEST_HOST * SPREAD_WITH_TWIN) ** 2 * (
        scatter.freedom + 3 * math.sqrt(2 * scatter.freedom)
    )


@dataclass(frozen=True)
class Estimate:
    """A positive quantity, with the standard error of its logarithm, and a further error whose size is known."""

    value: float
    error: float
    degrees_of_freedom: float
    common_error: float = 0

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        reach = math.exp(min(_WIDEST_LOG, math.hypot(*self.reaches(confidence))))
        return self.value / reach, self.value * reach

    def is_within(self, percent: float) -> bool:
        return self.interval()[1] <= self.value * (1 + percent / 100)

    def reaches(self, confidence: float = 0.95) -> tuple[float, float]:
        """Of each error alone, in logarithms."""
        from scipy.special import stdtrit

        tail = (1 + confidence) / 2
        known = statistics.NormalDist().inv_cdf(tail) * self.common_error
        return float(stdtrit(self.degrees_of_freedom, tail)) * self.error, known

    def __truediv__(self, other: "Estimate") -> "Estimate":
        error, freedom = math.hypot(self.error, other.error), min(self.degrees_of_freedom, other.degrees_of_freedom)
        welch = self.error**4 / self.degrees_of_freedom + other.error**4 / other.degrees_of_freedom
        if freedom > 1 and welch:  # Welch's rule is too bold with two samples
            freedom = error**4 / welch
        return Estimate(self.value / other.value, error, freedom, math.hypot(self.common_error, other.common_error))


def median_estimate(values: Sequence[float], like_cases: Scatter, usual: float) -> Estimate:
    """A few samples say little of their own spread, so that of like cases in the same run is pooled with it."""
    scatter = Scatter.of(values)
    if borrowed := min(_MOST_BORROWED, like_cases.freedom):
        scatter += Scatter(like_cases.squares * borrowed / like_cases.freedom, borrowed)
    if not scatter.freedom:
        return Estimate(values[0], _NOISIEST_HOST * usual, math.inf)
    error = math.sqrt(scatter.squares / scatter.freedom / len(values)) * (_MEDIAN_PENALTY if values[2:] else 1)
    return Estimate(statistics.median(values), error, scatter.freedom)


def mean_estimate(values: Sequence[float]) -> Estimate:
    """Of two or more."""
    scatter = Scatter.of(values)
    error = math.sqrt(scatter.squares / scatter.freedom / len(values))
    return Estimate(statistics.geometric_mean(values), error, scatter.freedom)


def fairness(rates: Sequence[float]) -> float:
    """Jain's index: 1 when all are equal, 1/n when one takes everything."""
    return sum(rates) ** 2 / len(rates) / sum(rate**2 for rate in rates) if any(rates) else 1.0
