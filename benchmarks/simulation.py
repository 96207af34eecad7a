"""Do intervals and verdicts mean what they say? The real stop rules run on made-up samples whose truth is known."""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from benchmarks.harness import Bench, Finding, at_least, at_most
from weaklink.results.sample import Outcome, Sample
from weaklink.results.statistics import CALIBRATION_ERROR, SPREAD_WITH_TWIN, Estimate
from weaklink.results.summary import CaseRecord, Noise, estimate
from weaklink.results.verdict import PASS, REGRESSION, GateRule
from weaklink.sampling.stop_rule import rule_for
from weaklink.scenario.case import Case
from weaklink.scenario.load import Scenario

Draw = Callable[[random.Random], float]
NOISES = (1, 2, 3, 4)  # times the usual
_TRIES = 1500
_THRESHOLD = 0.05
_CASE = Case("pi4").normalised()
SHAPES: dict[str, Draw] = {
    "normal": lambda chance: chance.gauss(0, 1),
    "with wild samples": lambda chance: chance.gauss(0, 2.4 if chance.random() < 0.1 else 0.7),  # of the same deviation
}
# The scenario, the fewest samples, and each case's noise against the first's.
RUNS: dict[str, tuple[Scenario, int, Sequence[float]]] = {
    "1 sample": (Scenario("", [], repeats=1), 1, [1]),
    "2 samples": (Scenario("", [], repeats=2), 2, [1]),
    "3 samples": (Scenario("", [], repeats=3), 3, [1]),
    "10 samples": (Scenario("", [], repeats=10), 10, [1]),
    "the default rule": (Scenario("", []), 2, [1]),
    "the default rule, 9 cases": (Scenario("", []), 2, [1] * 9),
    "the same, with unequal noise": (Scenario("", []), 2, [1, 0.75, 0.5] * 3),
    "precision 3%": (Scenario("", [], precision=3), 3, [1]),
    "precision 10%": (Scenario("", [], precision=10), 3, [1]),
}


def _sample(log_speed: float) -> Sample:
    return Sample(mbit_s=math.exp(log_speed), profile_mbit_s=1, bottleneck="device")


def _run(chance: random.Random, kind: str, spread: float, draw: Draw) -> list[Estimate]:
    """Every case's true speed is 1."""
    scenario, fewest, scales = RUNS[kind]
    records, noise = [CaseRecord(index, _CASE, "derived") for index in range(len(scales))], Noise([])
    rules = [rule_for(scenario, fewest, 0, partial(estimate, record, noise)) for record in records]
    common = [chance.gauss(0, CALIBRATION_ERROR) for _ in records]
    while wanted := [each for each in records if rules[each.id].wants_more(len(each.samples), 0)]:
        for record in wanted:
            record.samples.append(_sample(common[record.id] + spread * scales[record.id] * draw(chance)))
            noise.update(record)
    return [estimate(record, noise) for record in records]


def coverage_and_wrong_verdicts(kind: str, noise: float, draw: Draw, tries: int) -> tuple[float, float]:
    """In percent. The second is how often `compare` calls one of two equal runs slower."""
    chance, found = random.Random(0), list[Estimate]()
    while len(found) < tries:
        found += _run(chance, kind, noise * SPREAD_WITH_TWIN, draw)
    covered = sum(low < 1 < high for low, high in map(Estimate.interval, found))
    ratios = [first / second for first, second in zip(found, reversed(found), strict=True)]
    return 100 * covered / len(found), 100 * sum(ratio.interval()[1] < 1 for ratio in ratios) / len(ratios)


def gate_verdicts(true_ratio: float, noise: float, draw: Draw, tries: int, pairs: int = 0) -> dict[str, float]:
    """In percent."""
    chance, verdicts = random.Random(0), Counter[str]()
    for _ in range(tries):
        rule, started = GateRule(_THRESHOLD, budget_seconds=pairs), 0
        while rule.wants_more(started, seconds=started):
            started += 1
            change = math.log(true_ratio) + noise * SPREAD_WITH_TWIN * draw(chance)
            rule.weigh([Outcome([_sample(change)]), Outcome([_sample(0)])])
        verdicts[str(rule.verdict)] += 1
    return {verdict: 100 * verdicts[verdict] / tries for verdict in (PASS, REGRESSION)}


def simulated_intervals(_: Bench) -> Iterator[Finding]:
    for kind in RUNS:
        found = [coverage_and_wrong_verdicts(kind, noise, draw, _TRIES) for noise in NOISES for draw in SHAPES.values()]
        yield at_least(f"{kind}: least coverage, %", min(covered for covered, _ in found), 93)
        yield at_most(f"{kind}: most wrong verdicts, %", max(wrong for _, wrong in found), 5)


def simulated_gate(_: Bench) -> Iterator[Finding]:
    for shape, draw in SHAPES.items():
        # The test knows no scale, so at the threshold every size of noise gives the same verdicts.
        found = gate_verdicts(1 - _THRESHOLD, max(NOISES), draw, _TRIES // 2, pairs=120)
        for verdict, percent in found.items():
            yield at_most(f"right at the threshold, {shape}: {verdict} within 120 pairs, %", percent, 5)
    for noise in NOISES:
        passed = gate_verdicts(1, noise, SHAPES["normal"], _TRIES // 10)[PASS]
        caught = gate_verdicts(0.92, noise, SHAPES["normal"], _TRIES // 10)[REGRESSION]
        yield Finding(
            f"at {noise} times the noise: unchanged passes, 8% slower fails, %", f"{passed:.0f}, {caught:.0f}"
        )


BENCHMARKS = (simulated_intervals, simulated_gate)
