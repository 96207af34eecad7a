"""A gate's two sides, measured at the same time on one core, so that the host's noise cancels between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from weaklink.emulation.plan import SecondLane
from weaklink.measure.calibration import Calibration
from weaklink.measure.sampler import Sampler, SampleRequest
from weaklink.results.sample import Outcome
from weaklink.results.statistics import CALIBRATION_ERROR, SPREAD_WITH_TWIN
from weaklink.scenario.case import NODES


@dataclass
class PairSampler:
    """Their ratio needs no twin. Their rates do: unless the base is one, the first turn begins with a usual sample."""

    candidate: SampleRequest
    base: SampleRequest
    called_off: bool = False  # then the two take turns, each with its twin
    _cost_against_stock: Mapping[str, float] = field(default_factory=dict)

    def take(self, sampler: Sampler, calibration: Calibration) -> list[Outcome]:
        first = Outcome()
        if self.base.as_second_lane is not SecondLane.STOCK_BASE and not self._cost_against_stock:
            first = sampler.take(self.candidate, calibration)
            if first.problem or first.last.bottleneck not in NODES:
                self.called_off = True
                return [first, sampler.take(self.base, calibration)]
            self._cost_against_stock = first.last.cost_against_stock
        outcomes = sampler.pair(self.candidate, self.base, calibration, self._cost_against_stock)
        if outcomes[0].problem:  # only apart can they show whose it is
            self.called_off = True
            apart = [sampler.take(request, calibration) for request in (self.candidate, self.base)]
            outcomes = [
                Outcome(old.samples + new.samples, new.problem) for old, new in zip(outcomes, apart, strict=True)
            ]
        elif self._cost_against_stock:
            for outcome in outcomes:  # every rate now shares the first sample's error
                outcome.last.common_error_percent = 100 * (CALIBRATION_ERROR + SPREAD_WITH_TWIN)
        outcomes[0].samples[:0] = first.samples
        return outcomes
