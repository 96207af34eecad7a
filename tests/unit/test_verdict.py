"""The gate's decision, on made-up samples."""

import numpy
import pytest
from scipy import stats

from weaklink.errors import DoesNotWork, SampleError, Unsupported, Withheld
from weaklink.results.metrics import LATENCY, METRICS
from weaklink.results.sample import Outcome, Sample
from weaklink.results.sequential import evidence_above
from weaklink.results.statistics import Estimate
from weaklink.results.verdict import FAILED, INCONCLUSIVE, PASS, REGRESSION, UNSUPPORTED, GateRule


def taken(rate, bottleneck="device", stalls=0):
    return Outcome(
        [*[Sample(kept=False, stalled=True)] * stalls, Sample(mbit_s=rate, profile_mbit_s=100, bottleneck=bottleneck)]
    )


def called(round_trip_ms, loss_percent):
    return Outcome([Sample(mbit_s=100, loaded_rtt_ms=round_trip_ms, call_loss_percent=loss_percent)])


def played(rule, turn):
    started = 0
    while rule.wants_more(started, seconds=10 * started):
        started += 1
        rule.weigh(turn())
    return rule.outcome("case", None, None), started


@pytest.mark.parametrize(
    ("options", "turn", "verdict", "turns", "note"),
    [
        ({}, [taken(100), taken(100)], PASS, 3, ""),
        ({"repeats": 6}, [taken(100), taken(100)], PASS, 6, ""),
        ({}, [taken(80), taken(100)], REGRESSION, 3, ""),
        ({}, [taken(100, stalls=1), taken(100)], REGRESSION, 5, "freezes now and then"),
        ({}, [taken(100, stalls=1), taken(100, stalls=1)], PASS, 3, "3 of the candidate, 3 of the base"),
        ({}, [taken(95), taken(100)], INCONCLUSIVE, 80, "the budget ran out"),
        ({"budget_seconds": 15}, [taken(100), taken(100)], INCONCLUSIVE, 2, "the budget ran out"),
        ({}, [Outcome(problem=Withheld("too busy")), taken(100)], UNSUPPORTED, 2, "too busy"),
        ({}, [taken(100), Outcome(problem=Withheld("too busy"))], UNSUPPORTED, 2, "too busy"),
        ({"metric": LATENCY}, [taken(100), taken(100)], INCONCLUSIVE, 2, ""),
        ({}, [Outcome(problem=SampleError("it crashed")), taken(100)], FAILED, 1, "it crashed"),
        ({}, [Outcome(problem=Unsupported("no netem")), taken(100)], UNSUPPORTED, 1, "no netem"),
        ({}, [taken(100), Outcome(problem=SampleError("it crashed"))], INCONCLUSIVE, 1, "the base did not run"),
        ({}, [taken(100), Outcome(problem=DoesNotWork("it crashed"))], PASS, 2, "the base did not: it crashed"),
        ({}, [Outcome(problem=DoesNotWork("it crashed"))] * 2, FAILED, 1, "it crashed"),
        ({"metric": LATENCY}, [called(None, 100), called(20, 0)], REGRESSION, 2, "gets no answers"),
        ({"metric": METRICS["loss"]}, [called(None, 100), called(20, 0)], REGRESSION, 2, "gets no answers"),
        ({"metric": LATENCY}, [called(None, 100), called(None, 100)], INCONCLUSIVE, 2, "gets no answers"),
        ({"metric": LATENCY}, [called(20, 0), called(None, 100)], PASS, 2, "the base did not"),
        ({}, [taken(100)], PASS, 3, ""),
        ({"budget_seconds": 5}, [taken(100)], PASS, 1, ""),
        ({"stored": Estimate(150, 0.01, 9)}, [taken(100)], REGRESSION, 4, ""),
        ({"stored": Estimate(100, 0.2, 9)}, [taken(100)], INCONCLUSIVE, 3, "too uncertain"),
    ],
)
def test_verdicts(options, turn, verdict, turns, note):
    outcome, started = played(GateRule(0.05, **options), lambda: turn)
    assert (outcome.verdict, started) == (verdict, turns)
    assert note in outcome.note


@pytest.mark.parametrize("crashes", [[True, False], [False, True]])
def test_a_base_that_fails_only_now_and_then_is_not_broken(crashes):
    bases = iter(Outcome(problem=DoesNotWork("it crashed")) if each else taken(100) for each in crashes)
    assert played(GateRule(0.05), lambda: [taken(50), next(bases)])[0].verdict == INCONCLUSIVE


def test_one_stall_holds_a_pass_back_until_it_is_shown_to_be_rare():
    stalls = iter([1])
    outcome, started = played(GateRule(0.05), lambda: [taken(100, stalls=next(stalls, 0)), taken(100)])
    assert (outcome.verdict, outcome.stalls, started) == (PASS, 1, 20)


@pytest.mark.parametrize("values", [[1.01, 0.99, 1.04], [0.9, 1.02, 0.97, 0.99, 0.93], [1.1, 1.2, 1.15, 1.05] * 5])
def test_the_evidence_is_the_ratio_of_t_densities(values):
    logs = numpy.log(values)
    t, freedom = stats.ttest_1samp(logs, 0).statistic, len(values) - 1
    ratios = [
        stats.nct.pdf(t, freedom, effect * len(values) ** 0.5) / stats.t.pdf(t, freedom) for effect in (0.5, 1, 2, 4)
    ]
    assert evidence_above(values, 1) == pytest.approx(numpy.mean(ratios), rel=1e-3)
