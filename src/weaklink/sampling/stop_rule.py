"""How many samples a case gets. The rule sees how well they agree, never how near they are to the profile's figure."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from weaklink.cpu.predict import Prediction
from weaklink.emulation.planning import is_cpu_bound
from weaklink.errors import Withheld
from weaklink.results.sample import Outcome
from weaklink.results.statistics import FEWEST_SAMPLES, Estimate
from weaklink.scenario.load import Scenario

_FEWEST_OTHERWISE = 3
_USUAL_PRECISION, _MOST_USUALLY = 4.5, 8  # percent, and samples
_MOST_WHEN_ASKED = 100
_LEAST_FREEDOM = 4  # with less, samples that agree by luck would too often end it
_FUTILE = 3  # once the common error is so many times the samples' own, more of them cannot help


@dataclass
class RepeatRule:
    """Takes between so many more samples, unless one fails."""

    fewest: int
    most: int = 0
    is_precise: Callable[[], bool] = lambda: True
    repeating_seconds: float = math.inf  # past this, only a first sample begins
    budget_seconds: float = math.inf  # past this, none does
    failed: bool = False
    spare_turns: int = 1  # for those whose rate is withheld

    def wants_more(self, started: int, seconds: float) -> bool:
        if seconds >= self.budget_seconds or (started and seconds >= self.repeating_seconds):
            return False
        return not self.is_content(started)

    def is_content(self, taken: int) -> bool:
        """For now: a later sample of a like case moves this one's interval too."""
        return self.failed or (taken >= self.fewest and (taken >= self.most or self.is_precise()))

    def samples_left(self, taken: int) -> tuple[int, int]:
        """Returns the fewest and the most that can still come."""
        return (0, 0) if self.failed else (max(0, self.fewest - taken), max(self.fewest, self.most) - taken)

    def weigh(self, outcomes: Sequence[Outcome]) -> None:
        problem = outcomes[0].problem
        if isinstance(problem, Withheld) and self.spare_turns:
            self.fewest, self.most, self.spare_turns = self.fewest + 1, self.most + 1, self.spare_turns - 1
        elif problem:
            self.failed = True


def fewest_samples(scenario: Scenario, prediction: Prediction, build: str | None) -> int:
    by_construction = prediction.is_stock and is_cpu_bound(prediction) and not (build or scenario.precision)
    return scenario.repeats or (FEWEST_SAMPLES if by_construction else _FEWEST_OTHERWISE)


def most_samples(scenario: Scenario) -> int:
    return scenario.repeats or (_MOST_WHEN_ASKED if scenario.precision else _MOST_USUALLY)


def rule_for(scenario: Scenario, fewest: int, taken: int, estimate: Callable[[], Estimate | None]) -> RepeatRule:
    """For a case that has `taken` samples already."""

    def is_precise() -> bool:
        if not (speed := estimate()) or not _LEAST_FREEDOM <= speed.degrees_of_freedom < math.inf:
            return False
        own, common = speed.reaches()
        return speed.is_within(scenario.precision or _USUAL_PRECISION) or _FUTILE * own < common

    return RepeatRule(fewest - taken, most_samples(scenario) - taken, is_precise)
