"""What one plain quota per CPU scores on the same figures, to show what the emulation is worth."""

import statistics
from collections.abc import Mapping
from contextlib import suppress

from weaklink import interruption
from weaklink.cpu.predict import Catalogue, predict
from weaklink.errors import SampleError, Unsupported
from weaklink.measure.labs import Labs
from weaklink.measure.sampler import Sampler, open_samplers
from weaklink.progress import Work, progress
from weaklink.sampling.forecast import OVERHEAD_SECONDS
from weaklink.sampling.pool import deal
from weaklink.scenario.case import Case

_FIRST_SHARE, _LARGEST_SHARE = 0.15, 0.45  # both ends must fit on one host core
_TUNING_STEPS, _SAMPLES_PER_STEP = 2, 3


def plain_quota_rates(
    tuned_on: Case,
    its_mbit_s: float,
    cases: list[Case],
    seconds: float,
    labs: Labs,
    catalogue: Catalogue,
    jobs: int | None,
) -> Mapping[Case, float]:
    """One sample of each case, under the quota that makes `tuned_on` run at its published rate.

    With no twin, a neighbour would move these figures, so they share the host only if `jobs` asks for that.
    """
    share = _FIRST_SHARE
    rates: dict[Case, float] = {}

    def rate(sampler: Sampler, case: Case) -> float:
        return sampler.plain_quota_mbit_s(predict(case, catalogue), share, seconds)

    def take(sampler: Sampler, case: Case) -> None:
        with suppress(SampleError, Unsupported):
            rates[case] = rate(sampler, case)

    with interruption.deferred(), open_samplers(labs, [predict(tuned_on, catalogue)], jobs or 1) as samplers:
        for _ in range(_TUNING_STEPS):
            reached = statistics.median(rate(samplers[0], tuned_on) for _ in range(_SAMPLES_PER_STEP))
            share = min(_LARGEST_SHARE, share * its_mbit_s / reached)
        with progress("Plain quota", Work.exactly(len(cases), (seconds + OVERHEAD_SECONDS) / len(samplers))) as shown:
            deal(samplers, cases, take, lambda case, _: shown.advance(case.cipher_and_digest))
    return rates
