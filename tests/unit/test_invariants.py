"""The search for faults finds one that is planted in the stand-in, and shrinks it."""

from pathlib import Path

import pytest
from helpers import scenario
from stand_in import StandIn

from benchmarks.invariants.drawing import drawn, is_legal
from benchmarks.invariants.search import as_scenario, judged, shrunk
from benchmarks.invariants.trials import OutOfTime, Variant, open_trials
from weaklink.scenario.case import SETTINGS, Case

CASE = {"cpu": "gx-412tc", "link_rate": "1gbit", "layout": "bond", "tunnels": 3, "fast_io": True, "cipher": "BF-CBC"}


def backends(**options):
    return {name: StandIn(backend=name, **options) for name in ("netns", "docker")}


def test_every_setting_is_drawn():
    cases = [drawn(str(seed)) for seed in range(300)]
    assert all(map(is_legal, cases))
    assert {name for case in cases for name in case} == set(SETTINGS)


@pytest.mark.parametrize("forced", [{}, {"tunnels": 0}])
def test_any_legal_case_gets_a_figure_or_is_skipped(forced):
    cases = [Case.from_settings(each) for seed in range(100) if is_legal(each := drawn(str(seed)) | forced)]
    variants = [Variant(case, "netns") for case in cases]
    with open_trials(backends(), Path()) as trials:
        trials.sample(variants)
        assert {trials.result(each).problem for each in variants} - {"unsupported"} == {None}


def test_a_sound_lab_breaks_no_rule():
    with open_trials(backends(), Path()) as trials:
        assert judged(trials, CASE, "netns").faults == []


def test_a_fault_is_found_and_shrunk_to_a_scenario():
    labs = backends(cost=lambda case, _: 0.6 if case.layout == "bond" and case.tunnels > 1 else 1)
    with open_trials(labs, Path()) as trials:
        (fault,) = judged(trials, CASE, "docker").faults
        fewest, fault = shrunk(trials, CASE, "docker", fault)
    assert (fault.rule, set(fewest)) == ("n tunnels carry more than n times one", {"cpu", "layout", "tunnels"})
    assert [case.tunnels for case in scenario(as_scenario(fewest, "docker", fault)).cases] == [3, 1]


def test_the_budget_ends_a_case_and_keeps_a_fault_that_was_found():
    labs = backends(cost=lambda case, _: 0.6 if case.layout == "bond" and case.tunnels > 1 else 1)
    with open_trials(labs, Path()) as trials:
        (fault,) = judged(trials, CASE, "docker").faults
        trials.deadline = 0
        assert shrunk(trials, CASE, "docker", fault) == (CASE, fault)
        with pytest.raises(OutOfTime):
            judged(trials, CASE, "docker")


def test_an_idle_end_that_slows_the_tunnel_is_a_fault():
    labs = backends(cost=lambda case, _: 1.3 if case.peer_cpu == "pi5" and case.fast_io else 1)
    with open_trials(labs, Path()) as trials:
        faults = judged(trials, {"cpu": "gx-412tc", "peer_cpu": "pi5", "fast_io": True}, "netns").faults
    assert [each.rule for each in faults] == ["an end with CPU to spare moves the rate"]


def test_a_breach_that_fresh_samples_do_not_show_is_no_fault():
    def lucky_at_first(case, _):
        return 0.6 if case.layout == "bond" and case.tunnels > 1 and looks == 1 else 1

    class Looks(dict):
        def clear(self):
            nonlocal looks
            looks += 1
            super().clear()

    looks = 0
    with open_trials(backends(cost=lucky_at_first), Path()) as trials:
        trials.records = Looks()
        verdict = judged(trials, CASE, "docker")
    assert (verdict.faults, [each.rule for each in verdict.undecided]) == (
        [],
        ["n tunnels carry more than n times one"],
    )
