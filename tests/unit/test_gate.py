"""Whole gates, on the stand-in."""

import itertools
import json
import re
import shlex
import threading
from pathlib import Path

import pytest
from helpers import measured, weaklink
from stand_in import BUSY, INTERRUPTED, STALLED, STEADY, Attempt, StandIn, in_turn, noisy

from weaklink.errors import BrokenPath, SampleError
from weaklink.results.verdict import GateRule

pytestmark = pytest.mark.usefixtures("no_charts")
CASE = "cpu: gx-412tc\n"


def gate(labs, base, candidate, *arguments, expect):
    Path("old.yaml").write_text(base)
    Path("new.yaml").write_text(candidate)
    old = "out" if base == "out" else "old.yaml"
    return json.loads(weaklink("gate", old, "new.yaml", "--json", *arguments, expect=expect, labs=labs).stdout)


def costing(**builds):
    return lambda _case, build: builds.get(build, 1)


@pytest.mark.parametrize(
    ("cost", "verdict", "code"),
    [(1, "pass", 0), (0.8, "pass", 0), (1.15, "regression", 1), (1 / 0.95, "inconclusive", 4)],
)
def test_the_verdict_follows_the_builds_cost(cost, verdict, code):
    labs = StandIn(noisy(0.02), costing(new=cost))
    (case,) = gate(labs, CASE, CASE, "--openvpn", "new", "--budget", "30s", expect=code)["cases"]
    assert (case["verdict"], case["ratio"]) == (verdict, pytest.approx(1 / cost, rel=0.03))
    assert labs.seconds < 35


def test_a_slower_setting_is_named():
    labs = StandIn(cost=lambda case, _: 2 if case.tun_mtu else 1)
    result = gate(labs, CASE, CASE + "tun_mtu: 600", expect=1)
    assert (result["verdict"], result["changes"]) == ("regression", ["tun_mtu: default → 600"])
    assert "Regression: slower" in Path(result["folder"], "report.html").read_text()


@pytest.mark.parametrize(("change", "code"), [("proto: tcp", 3), ("proto: udp", 4)])
def test_a_base_whose_rate_the_lab_cannot_time_passes_nothing(change, code):
    both = CASE + "traffic: udp\ndirection: receive\n"
    assert gate(StandIn(), both + "proto: tcp", both + change, expect=code)["verdict"] != "pass"


def test_a_missing_case_fails_though_the_rest_pass():
    result = gate(StandIn(), CASE + "proto: [udp, tcp]", CASE + "proto: [udp]", expect=1)
    assert [(case["case"], case["verdict"]) for case in result["cases"]] == [
        ("proto=udp", "pass"),
        ("proto=tcp", "failed"),
    ]


@pytest.mark.parametrize(("cost", "code"), [(1, 0), (2, 1)])
def test_a_stored_run_as_the_base(cost, code):
    measured(StandIn(), CASE + "repeats: 3")
    (case,) = gate(StandIn(cost=lambda *_: cost), "out", CASE, "--threshold", "30", expect=code)["cases"]
    assert case["ratio"] == pytest.approx(1 / cost, rel=0.01)


def test_a_base_that_is_not_stock_keeps_its_own_rate():
    """Both sides run at once with no twin, so neither may be taken for the profile's 94 Mbit/s."""
    labs = StandIn(cost=costing(slow=2))
    (case,) = gate(labs, CASE, CASE, "--base-openvpn", "slow", "--openvpn", "slow", expect=0)["cases"]
    assert (case["base_mbit_s"], case["mbit_s"]) == pytest.approx((47, 47), rel=0.03)
    (case,) = gate(labs, CASE, CASE, "--base-openvpn", "slow", expect=0)["cases"]
    assert (case["base_mbit_s"], case["mbit_s"]) == pytest.approx((47, 94), rel=0.03)


def test_a_build_that_freezes_now_and_then_does_not_pass():
    turns = itertools.cycle([STALLED, STEADY])
    (case,) = gate(StandIn(lambda *_: next(turns)), CASE, CASE, "--openvpn", "new", expect=1)["cases"]
    assert (case["verdict"], case["base_stalls"]) == ("regression", 0)
    assert "freezes now and then" in case["note"]


def test_clean_pairs_do_not_pass_a_build_while_its_stalled_pair_still_runs(monkeypatch):
    has_passed, close = threading.Event(), GateRule.close
    monkeypatch.setattr(GateRule, "close", lambda *arguments: (close(*arguments), has_passed.set()))
    attempts = itertools.count()

    def play(_plan, _build):
        number = next(attempts)
        if number == 1:
            assert has_passed.wait(60)
        return STALLED if number == 1 else STEADY

    (case,) = gate(StandIn(play, cores=2), CASE, CASE, "--openvpn", "new", "--jobs", "2", expect=0)["cases"]
    assert (case["stalls"], case["pairs"] >= 20) == (1, True)


@pytest.mark.parametrize(("text", "cases"), [(CASE, 1), (CASE + "proto: [udp, tcp]", 2)])
def test_no_more_labs_start_than_there_are_cases(text, cases):
    gate(labs := StandIn(cores=4), text, text, expect=0)
    assert len(labs.started) <= cases


def test_a_broken_build_fails_and_a_base_that_is_only_unproved_proves_nothing():
    def play(plan, build):
        is_used = build == "broken" or (plan.is_pair and labs.started[0].spec.base_build == "broken")
        return Attempt(SampleError("it crashed") if is_used else None)

    assert gate(labs := StandIn(play), CASE, CASE, "--openvpn", "broken", expect=1)["verdict"] == "failed"
    (case,) = gate(labs := StandIn(play), CASE, CASE, "--base-openvpn", "broken", expect=4)["cases"]
    assert case["note"] == "the base did not run: it crashed"


def test_curing_a_broken_path_is_a_pass():
    def play(plan, _build):
        return Attempt(BrokenPath("too large") if any(lane.case.mssfix == 0 for lane in plan.lanes) else None)

    (case,) = gate(StandIn(play), CASE + "mssfix: 0", CASE, expect=0)["cases"]
    assert case["note"] == "it works, and the base did not: too large"
    measured(StandIn(play), CASE + "mssfix: 0", expect=1)
    gate(StandIn(play), "out", CASE, expect=0)
    gate(StandIn(play), CASE, CASE + "mssfix: 0", expect=1)


def test_a_build_that_has_lost_offload_is_a_regression():
    def labs():
        return StandIn(builds_without_offload=("plain",))

    assert gate(labs(), CASE, CASE, "--openvpn", "plain", expect=1)["cases"][-1]["about"] == "offload"
    gate(labs(), CASE, CASE, "--openvpn", "plain", "--accept-dco-loss", expect=0)
    gate(labs(), CASE, CASE, "--base-openvpn", "plain", expect=0)
    measured(labs(), CASE + "repeats: 3")
    gate(labs(), "out", CASE, "--openvpn", "plain", "--threshold", "30", expect=1)


def cure_of(case):
    return shlex.split(re.search(r": weaklink (.*)", case["note"])[1])


@pytest.mark.parametrize("way", ["a shard", "interrupted", "merged with a shard missing"])
def test_a_stored_base_that_lacks_cases_is_inconclusive_for_them(way):
    text = CASE + "proto: [udp, tcp]\nrepeats: 3\n"
    if way == "interrupted":
        measured(StandIn(in_turn(STEADY, INTERRUPTED)), text, expect=130)
    else:
        measured(StandIn(), text, "--shard", "1/2")
    if way.startswith("merged"):
        weaklink("merge", Path("out").rename("shard"), "--allow-missing", "--out", "out")
    cases = gate(StandIn(), "out", text, "--threshold", "60", expect=4)["cases"]
    (lacking,) = (case for case in cases if not case["pairs"])
    weaklink(*(command := cure_of(lacking)), labs=StandIn())
    weaklink("gate", command[-1], "new.yaml", "--threshold", "60", labs=StandIn())


@pytest.mark.parametrize("what", ["profile", "model"])
def test_a_stored_base_of_another_profile_or_model_is_inconclusive(what, monkeypatch):
    Path("box.yaml").write_text("like: pi3")
    with monkeypatch.context() as earlier:
        if what == "model":
            earlier.setattr("weaklink.sampling.recording.constants_fingerprint", lambda: "earlier")
        measured(StandIn(), "cpu: box\nrepeats: 3")
    Path("box.yaml").write_text("like: pi4" if what == "profile" else "like: pi3 # the same")
    (case,) = gate(labs := StandIn(), "out", "cpu: box", "--accept-untested", expect=4)["cases"]
    assert (what in case["note"], labs.started) == (True, [])
    weaklink(*(command := cure_of(case)), labs=StandIn())
    weaklink("gate", command[-1], "new.yaml", "--threshold", "30", labs=StandIn())


@pytest.mark.parametrize("text", [CASE + "config: a.conf", "extra_cases: [{config: a.conf, cpu: pi4}]"])
@pytest.mark.parametrize(
    ("line", "code", "note"), [("disable-dco", 1, "offload"), ("data-ciphers AES-256-GCM", 4, "other ciphers")]
)
def test_a_stored_base_knows_its_configs_offload_and_ciphers(text, line, code, note):
    Path("a.conf").write_text("client\ndev tun\n")
    measured(StandIn(), text + "\nrepeats: 3")
    Path("a.conf").write_text(f"client\ndev tun\n{line}\n")
    assert any(note in case["note"] for case in gate(StandIn(), "out", text, "--threshold=30", expect=code)["cases"])


def test_a_stored_base_that_knows_no_config_cannot_vouch_for_offload():
    measured(StandIn(), CASE + "repeats: 3")
    Path("a.conf").write_text("client\ndev tun\ndisable-dco\n")
    assert "offload" in gate(StandIn(), "out", CASE + "config: a.conf", "--threshold=30", expect=4)["cases"][0]["note"]


def test_a_busy_host_gives_no_verdict():
    (case,) = gate(StandIn(lambda *_: BUSY), CASE, CASE, "--budget", "20s", expect=3)["cases"]
    assert "too busy" in case["note"]


def test_a_gate_on_latency():
    old, new = (f"cpu: pi4\nlink_rate: 5mbit\nlink_queue: {queue}" for queue in ("20ms", "100ms"))
    assert gate(StandIn(), old, new, expect=0)["verdict"] == "pass"
    (case,) = gate(StandIn(), old, new, "--metric", "latency", expect=1)["cases"]
    assert (case["base_value"], case["value"]) == pytest.approx((21, 101), rel=0.05)
    assert "Regression: worse in delay" in weaklink("report", max(Path("results").glob("gate-*/*"))).stdout
