"""From counters to figures, for a CPU of 100 Mbit/s on a gigabit link."""

from dataclasses import replace

import pytest
from helpers import scenario
from readings import OUTER_BYTES, PAYLOAD_BYTES, flow, on_its_link, planned, read

from weaklink.cpu.predict import predict
from weaklink.emulation.plan import SecondLane
from weaklink.emulation.planning import host_plan, pair_plan
from weaklink.errors import SampleError
from weaklink.measure import overload
from weaklink.measure.doubts import disturbance
from weaklink.measure.figures import sample_from
from weaklink.measure.proof import verify


@pytest.mark.parametrize(
    ("case", "twin", "expected"),
    [(100, 100, 100), (80, 80, 100), (130, 130, 100), (70, 100, 70), (56, 80, 70)],
    ids=["as calibrated", "slow host", "fast host", "slow build", "slow build on a slow host"],
)
def test_the_twin_takes_out_the_host_and_leaves_the_build(case, twin, expected):
    sample = sample_from(read(planned(), case, twin))
    assert (sample.mbit_s, sample.iperf3_mbit_s) == pytest.approx((expected, case))
    assert (sample.bottleneck, sample.device_throttled_percent, sample.notes) == ("device", 75, [])
    assert sample.link_percent == pytest.approx(0.11 * expected)  # 1,540 bytes on the wire for 1,400


def test_slow_motion_and_rounded_quotas_leave_the_figure_alone():
    assert sample_from(read(planned(least_slow_motion=4), 25, 25)).mbit_s == pytest.approx(100, rel=1e-3)
    tiny = planned(device=2, step=0.01)  # a quarter of a percent of a core, so the lab runs 32 times too fast
    sample = sample_from(read(tiny, 64, 64))
    assert (sample.mbit_s, sample.slow_motion, sample.pace_correction) == pytest.approx((2, 1, 1 / 32))


@pytest.mark.parametrize(
    ("twin", "spent", "cause"), [(55, 1, ""), (160, 0.95, ""), (80, 0.8, "too busy"), (45, 1, "kept changing")]
)
def test_a_starved_twin_or_a_large_correction_disturbs_a_sample(twin, spent, cause):
    found = disturbance(read(planned(), twin, twin, twin_spent=spent))
    assert cause in found if cause else found is None


def test_both_directions_get_one_correction():
    sample = sample_from(read(planned("direction: both"), 10, 70, back_mbit_s=60))  # on a host that is 30% slow
    assert (sample.send_mbit_s, sample.receive_mbit_s) == pytest.approx((10 / 0.7, 60 / 0.7))


def test_a_burst_more_or_less_at_the_windows_edge_does_not_count():
    plan = planned(device=4, least_slow_motion=2)  # 2.5 periods to a sample, which here catches 3 bursts
    assert sample_from(read(plan, 2.4, 2, spent=1.2)).mbit_s == pytest.approx(4)
    # What iperf3 did not receive is no matter of edges.
    assert sample_from(replace(read(planned(), 100, 100), flows=[flow("send", 70)])).mbit_s == pytest.approx(70)


@pytest.mark.parametrize(("known", "base", "expected"), [({}, 80, (90, 100)), ({"device": 100 / 90}, 60, (90, 75))])
def test_a_pair_gives_both_rates_on_a_slow_host(known, base, expected):
    plan = planned()
    second_lane = SecondLane.TUNED_BASE if known else SecondLane.STOCK_BASE
    reading = read(pair_plan(plan, predict(plan.case), second_lane, known), 72, base)
    rates = [sample_from(each).mbit_s for each in (reading, reading.from_the_other_side())]
    assert rates == pytest.approx(expected)


def test_udp_counts_packets_and_loss_and_refuses_a_flood():
    plan = overload.with_first_offer(planned("traffic: udp\ndatagram_bytes: 1250"))
    sample = sample_from(replace(read(plan, 100, 100, sent_mbit_s=125), twin=None))
    assert (sample.packets_s, sample.loss_percent) == pytest.approx((10_000, 20))
    with pytest.raises(SampleError, match="sent 975 Mbit/s of UDP when asked for 120"):
        verify(read(plan, 100, 100, sent_mbit_s=975))


@pytest.mark.parametrize(
    "lines",
    [
        "proto: tcp\nlink_loss: 1%\nlink_delay: 30ms",
        "link_rate: 10mbit\nlink_queue: 20ms\ncall: false",
        "link_rate: 10mbit\ncall: true",
    ],
)
def test_what_a_socket_keeps_or_a_queue_drops_does_not_shrink_the_wire_ratio(lines):
    reading = read(on_its_link(lines), 4, None)
    steady, device = sample_from(reading).wire_ratio, reading.span.last.interfaces["device"]
    received, sent = device["vpn0"]
    device["vpn0"] = received, replace(sent, bytes=1.2 * sent.bytes)
    assert sample_from(reading).wire_ratio == steady > 1


def test_what_waited_for_a_paused_receiver_does_not_shrink_the_wire_ratio():
    reading = read(planned("proto: tcp\npeer_cpu: same", peer=100), 100, 100)
    steady, peer = sample_from(reading).wire_ratio, reading.span.last.interfaces["peer"]
    received, sent = peer["vpn0"]
    peer["vpn0"] = replace(received, bytes=1.2 * received.bytes), sent
    assert sample_from(reading).wire_ratio == steady > 1


@pytest.mark.parametrize(
    ("handed_over", "arrived_twice", "expected"), [(14, 0, 10), (7, 0, 10), (7, 0.1, 9), (7, 0.3, 7), (9.9, 0, 9.9)]
)
def test_what_tcp_holds_back_behind_a_loss_counts_when_it_crosses_the_link(handed_over, arrived_twice, expected):
    reading = read(on_its_link("link_delay: 25ms\nrcvbuf: 32768", device=10), 10, None)
    segments = reading.span.volume("peer", "vpn", sent=False).packets
    reading.span.last.protocols["peer-lan"]["TcpExt:TCPDSACKOldSent"] = round(arrived_twice * segments)
    assert sample_from(replace(reading, flows=[flow("send", handed_over)])).mbit_s == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("loss", "expected"), [("0%", 2.8 * (OUTER_BYTES - 66) / PAYLOAD_BYTES), ("5%", 2.5)])
def test_so_does_what_it_holds_back_on_the_bare_link_unless_that_may_be_lost(loss, expected):
    (case,) = scenario(f"cpu: host\nlink_rate: 3mbit\ntunnels: 0\nlink_loss: {loss}").cases
    reading = read(host_plan(predict(case)), 2.8, None)
    assert sample_from(replace(reading, flows=[flow("send", 2.5)])).mbit_s == pytest.approx(expected)


@pytest.mark.parametrize(("tunnels", "expected"), [(1, 90), (0, 90 * (OUTER_BYTES - 66) / PAYLOAD_BYTES)])
def test_a_delay_line_that_catches_up_does_not_outrun_the_link(tunnels, expected):
    (case,) = scenario(f"cpu: host\nlink_rate: 100mbit\nlink_delay: 2ms\ntunnels: {tunnels}").cases
    reading = read(host_plan(predict(case)), 99, None)
    reading.span.last.interfaces["device"] = read(reading.plan, 90, None).span.last.interfaces["device"]
    assert sample_from(reading).mbit_s == pytest.approx(expected)


@pytest.mark.parametrize(
    ("lines", "is_taken_again"),
    [
        ("proto: tcp", True),
        ("proto: tcp\nlink_delay: 20ms", False),
        ("proto: tcp\nsndbuf: 8192", False),
        ("traffic: udp", True),
        ("traffic: udp\nlink_delay: 20ms\nlink_loss: 1%", True),
        ("traffic: udp\nlink_queue: 2ms", False),
        ("traffic: udp\nproto: tcp", True),
        ("traffic: udp\nproto: tcp\nlink_loss: 1%", False),
    ],
)
def test_a_shaper_that_idles_for_no_reason_shows_a_pause_of_the_host(lines, is_taken_again):
    assert bool(disturbance(read(on_its_link(lines), 56, None))) == is_taken_again


def test_a_calls_reading_takes_each_directions_rate_from_the_capacity():
    reading = read(planned("direction: both\ncall: true"), 80, 100, back_mbit_s=10)
    sample = sample_from(replace(reading, known_bits_s={"send": 52e6, "receive": 48e6}))
    assert (sample.send_mbit_s, sample.receive_mbit_s, sample.mbit_s) == pytest.approx((52, 48, 100))
