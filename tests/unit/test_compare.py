import json

import pytest
from helpers import stored_run, weaklink
from hypothesis import given, strategies
from stand_in import StandIn

from weaklink.results.statistics import Scatter, fairness, median_estimate

GRID = "cpu: pentium4\ncipher: [BF-CBC, AES-128-CBC]\nauth: [MD5, SHA1, SHA256]\n"
RATES = strategies.lists(strategies.floats(0.1, 1e5), min_size=1, max_size=30)


def compared(*arguments):
    return json.loads(weaklink("compare", *arguments, "--json").stdout)


def test_time_ratios_are_taken_within_each_partner():
    aes = {"MD5": 100, "SHA1": 80, "SHA256": 50}
    run = stored_run("run", GRID, lambda case: [100 if case.cipher == "BF-CBC" else aes[case.auth]])
    found = compared(run, "--by", "cipher", "--baseline", "bf-cbc")
    baseline, other = found["time_ratios"]
    assert (baseline["value"], baseline["mean"], baseline["deviation"]) == ("BF-CBC", 1, 0)
    figures = [other[name] for name in ("mean", "deviation", "median", "minimum", "maximum", "pairs")]
    assert figures == pytest.approx([4.25 / 3, 0.52042, 1.25, 1, 2, 3], rel=1e-4)
    assert found["ranking"][-1]["time_ratio"] == 2
    assert "SWEET32" in weaklink("compare", run, "--by", "cipher").stdout
    assert "Did you mean BF-CBC?" in weaklink("compare", run, "--by", "cipher", "--baseline", "BF-CDC", expect=2).stderr


def test_two_runs():
    old = stored_run("old", GRID, lambda _: [99, 100, 101])
    new = stored_run(
        "new",
        GRID.replace("MD5", "SHA512"),
        lambda case: [79, 80, 81] if case.cipher == "BF-CBC" else [100, 101, 102],
        labs=StandIn(openvpn="2.6.15"),
    )
    found = compared(old, new)
    assert [case["verdict"] for case in found["cases"]] == ["slower"] * 2 + ["within noise"] * 2
    assert found["cases"][0]["ratio_low"] < found["cases"][0]["ratio"] == 0.8 < found["cases"][0]["ratio_high"]
    assert (found["only_in_a"][0], found["only_in_b"][0]) == ("BF-CBC MD5", "BF-CBC SHA512")
    assert found["warnings"] == ["The version of openvpn differs: 2.6.14 against 2.6.15."]


@given(RATES, strategies.floats(0.01, 100))
def test_an_interval_holds_its_value_and_has_no_unit(rates, factor):
    low, high = (estimate := median_estimate(rates, Scatter(0.01, 3), 0.025)).interval()
    assert low < estimate.value < high
    scaled = median_estimate([rate * factor for rate in rates], Scatter(0.01, 3), 0.025).interval()
    assert scaled == pytest.approx((low * factor, high * factor), rel=1e-6)


@given(RATES)
def test_fairness_lies_between_its_bounds(rates):
    assert 1 / len(rates) - 1e-9 <= fairness(rates) <= 1 + 1e-9


def test_one_sample_a_side_gives_no_verdict():
    old, new = (stored_run(name, "cpu: pi4", lambda _, rate=rate: [rate]) for name, rate in (("old", 100), ("new", 50)))
    assert [case["verdict"] for case in compared(old, new)["cases"]] == ["too few samples"]
