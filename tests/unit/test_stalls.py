"""A silence of 1.3 s in a sample of 2 s: did a program freeze, or did TCP wait?"""

from contextlib import nullcontext
from dataclasses import replace

import pytest
from readings import flow, on_its_link, planned, read

from weaklink.emulation.allowances import ping_interval_seconds
from weaklink.errors import BrokenPath, RetryableError
from weaklink.measure.figures import stalled_sample
from weaklink.measure.stalls import Stall, verify_steady


def silent(lines, pings, *, silence=1.3, retransmits=2):
    plan = planned(lines)
    interval, paths = ping_interval_seconds(plan), plan.case.paths
    times = {number: (number - 1) * interval for number in range(1, round(2 / interval) + 1)}
    answers = {
        "on time": [(number, 1.0) for number in times if number % 7],
        "late": [(number, 1 + 1000 * (1.6 - time) * (0.3 < time < 1.6)) for number, time in times.items()],
        "some late": [(number, 900.0 if number == 12 else 1.0) for number in times],
        "ever later": [(number, 1 + 1500 * time) for number, time in times.items() if 2.5 * time < 2],
        "never": [(number, 1.0) for number, time in times.items() if time < 0.7],
    }
    flows = [flow("send", 50, path=path) for path in range(paths - 1)]
    flows.append(flow("send", 20, path=paths - 1, silence=silence, retransmits=retransmits))
    return replace(read(plan, 100, 100), flows=flows, pings=[answers["on time"]] * (paths - 1) + [answers[pings]])


@pytest.mark.parametrize(
    ("lines", "pings", "options"),
    [
        ("", "late", {}),
        ("", "late", {"silence": 0.4}),
        ("", "on time", {"retransmits": 0}),  # iperf3 froze
        ("tunnels: 2", "late", {}),
        ("tunnels: 2\nlayout: bond", "some late", {}),
        ("link_loss: 0.001%", "late", {}),
        ("link_loss: 0.001%\nproto: tcp", "late", {}),
        ("link_loss: 3%", "never", {}),
        ("traffic: udp", "on time", {"retransmits": 0}),
    ],
)
def test_a_freeze_is_a_stall(lines, pings, options):
    with pytest.raises(Stall) as caught:
        verify_steady(silent(lines, pings, **options))
    own, twins = (stalled_sample(caught.value, lane) for lane in ("", "twin-"))
    assert (own.stalled, own.kept, own.mbit_s, twins.stalled) == (True, False, None, False)
    assert own.iperf3_mbit_s


@pytest.mark.parametrize(
    ("lines", "pings"),
    [
        ("link_loss: 3%", "on time"),
        ("tunnels: 2\nlayout: bond", "on time"),
        ("link_loss: 3%\nproto: tcp", "late"),
        ("proto: tcp", "ever later"),  # behind a queue that fills, until TCP has to mend a loss through it
    ],
)
def test_a_time_out_is_none(lines, pings):
    assert verify_steady(silent(lines, pings)) is None


def test_a_stall_of_both_lanes_is_the_hosts():
    reading = silent("", "late")
    with pytest.raises(Stall) as caught:
        verify_steady(replace(reading, twin=replace(reading.twin, flows=reading.flows, pings=reading.pings)))
    assert not stalled_sample(caught.value, "").stalled


def test_udp_that_shuts_out_the_other_direction_has_not_stalled():
    reading = silent("traffic: udp\ndirection: both", "on time", retransmits=0)
    assert verify_steady(replace(reading, flows=[*reading.flows, flow("receive", 50)])) is None
    with pytest.raises(Stall):
        verify_steady(replace(reading, flows=[*reading.flows, flow("receive", 50, silence=1.3)]))


@pytest.mark.parametrize(("fragments", "error"), [(900, BrokenPath), (0, RetryableError)])
def test_fragments_that_keep_every_ping_waiting_still_show_a_broken_path(fragments, error):
    reading = read(planned("traffic: udp\ndatagram_bytes: 3000\nfragments: dropped"), 100, 100)
    reading.span.last.protocols["device"]["Ip:FragCreates"] = fragments
    with pytest.raises(error):
        verify_steady(replace(reading, flows=[flow("send", 0, 100)], pings=[[]]))


@pytest.mark.parametrize(("rate", "error"), [("1.5mbit", BrokenPath), ("30mbit", RetryableError)])
def test_a_queue_that_holds_no_whole_packet_is_a_broken_path(rate, error):
    reading = read(on_its_link(f"link_rate: {rate}\nlink_queue: 20ms\ntun_mtu: 6000"), 1, None)
    with pytest.raises(error, match="link_queue 20ms" if error is BrokenPath else "received nothing"):
        verify_steady(replace(reading, flows=[flow("send", 0, 1)], pings=[[(1, 20.0)]]))


@pytest.mark.parametrize(("silence", "outcome"), [(0.8, nullcontext()), (1.3, pytest.raises(Stall))])
def test_processes_that_take_turns_at_one_quota_have_not_stalled(silence, outcome):
    reading = read(planned("traffic: udp\ntunnels: 64"), 100, 100)
    with outcome:
        verify_steady(replace(reading, flows=[flow("send", 100, silence=silence)]))
