"""A call's delay, jitter and loss are the line's and the box's own, or are not given."""

from pathlib import Path

import pytest
from helpers import measured, rate, weaklink
from stand_in import Attempt, StandIn

pytestmark = pytest.mark.usefixtures("no_charts")


def test_a_call_whose_answers_stop_for_good_has_lost_the_rest():
    (row,), _ = measured(StandIn(lambda *_: Attempt(answered=0.25)), "cpu: pi4\nlink_rate: 5mbit\nlink_queue: 20ms")
    assert float(row["call_loss_percent"]) == pytest.approx(75, abs=3)


def test_a_call_that_is_never_answered_has_lost_all_and_the_rate_stands():
    (row,), _ = measured(StandIn(lambda *_: Attempt(answered=0)), "cpu: pi4\nlink_rate: 5mbit\nlink_queue: 20ms")
    assert (row["status"], float(row["call_loss_percent"]), row["loaded_rtt_ms"]) == ("ok", 100, "")
    assert float(row["mbit_s"]) == pytest.approx(4.5, rel=0.02)


def test_what_is_mostly_the_quotas_pauses_is_not_given_and_not_gated_on():
    (long, short), _ = measured(StandIn(), "cpu: pi4\ncall: true\ntxqueuelen: [500, 100]")
    assert [bool(row["loaded_rtt_ms"]) for row in (long, short)] == [True, False]
    assert {row[name] for row in (long, short) for name in ("call_jitter_ms", "call_loss_percent")} == {""}
    assert "delay, jitter and loss are not given" in short["note"]
    Path("s.yaml").write_text("cpu: pi4\ncall: true")
    for metric, code in (("latency", 0), ("jitter", 4)):
        said = weaklink("gate", "s.yaml", "s.yaml", "--metric", metric, labs=StandIn(), expect=code).stdout
    assert "the quota's pauses" in said


@pytest.mark.parametrize(("speed", "has_delay"), [(1.15, True), (0.9, True), (0.45, False)])
def test_what_a_quota_makes_of_a_calls_full_queue_never_moves_the_rate(speed, has_delay):
    labs = StandIn(lambda plan, _: Attempt(speed=speed if plan.case.call and plan.limited else 1))
    (without, beside), _ = measured(labs, "cpu: mt7628\nlink_delay: 35ms\ncall: [false, true]")
    assert (rate(beside), bool(beside["loaded_rtt_ms"])) == (pytest.approx(rate(without), rel=0.01), has_delay)


@pytest.mark.parametrize(
    "lines",
    [
        "link_delay: 35ms\nrcvbuf: 16384",
        "proto: tcp\ntunnels: 2",
        "proto: tcp\ntunnels: 2\nlayout: server",
        "proto: tcp\nstreams: 2",
    ],
)
def test_no_quota_meets_a_call_whose_queue_would_run_dry_or_grow_on(lines):
    (row,), _ = measured(labs := StandIn(), f"cpu: mt7628\ncall: true\n{lines}")
    assert not any(plan.limited and plan.case.call for plan in labs.plans)
    assert (row["loaded_rtt_ms"], "a call's figures are not given" in row["note"]) == ("", True)


def test_a_delay_that_would_still_be_growing_is_not_given():
    (one, eight), _ = measured(StandIn(), "cpu: pi4\nlink_rate: 5mbit\nproto: tcp\ntunnels: [1, 8]\ncall: true")
    assert (bool(one["loaded_rtt_ms"]), eight["loaded_rtt_ms"], "longer to fill" in eight["note"]) == (True, "", True)


@pytest.mark.parametrize("cpu", ["pi4", "host"])
def test_a_call_has_no_delay_where_udp_keeps_a_tcp_tunnels_socket_growing(cpu):
    """Longer samples read 1.6 s for 1.2 s, and 670 ms for 180 ms."""
    text = f"cpu: {cpu}\nlink_rate: 20mbit\ntraffic: udp\nproto: [udp, tcp]\ncall: true"
    (over_udp, over_tcp), _ = measured(StandIn(), text)
    assert (bool(over_udp["loaded_rtt_ms"]), over_tcp["loaded_rtt_ms"]) == (True, "")
    assert "grows for minutes" in over_tcp["note"]


def test_slow_motion_never_stretches_a_calls_long_queue():
    (slow, fast), _ = measured(StandIn(), "cpu: [qca9533, pi4]\ncall: true", "--slow-motion", 3)
    assert (slow["slow_motion"], fast["slow_motion"]) == ("1", "3")


@pytest.mark.parametrize("lines", ["", "link_delay: 10ms", "link_delay: 10ms\nlink_loss: 0.01%"])
def test_a_call_that_can_have_no_figures_is_left_out_of_the_reading_that_gives_the_rate(lines):
    labs = StandIn(lambda plan, _: Attempt(speed=0.45 if plan.case.call and plan.limited else 1))
    (row,), _ = measured(labs, f"cpu: mt7628\ndirection: both\ncall: true\n{lines}")
    assert (row["loaded_rtt_ms"], row["call_jitter_ms"]) == ("", "")
    assert (row["tcp_window_bytes"] != "", "a call's figures are not given" in row["note"]) == (True, True)
