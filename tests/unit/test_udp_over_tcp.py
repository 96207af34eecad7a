"""UDP in a tunnel over TCP, whose surplus piles up in sockets where other tunnels drop it."""

from dataclasses import replace

import pytest
from helpers import measured, rate
from readings import INNER_BYTES, OUTER_BYTES, flow, planned, read
from stand_in import StandIn

from weaklink.measure.correction import wire_ratios
from weaklink.measure.figures import sample_from
from weaklink.tools.kernel import Volume

pytestmark = pytest.mark.usefixtures("no_charts")


@pytest.mark.parametrize("cpu", ["mt7621", "host"])
@pytest.mark.parametrize("lines", ["", "sndbuf: 128k", "link_delay: 10ms", "link_rate: 3mbit"])
def test_udp_both_ways_over_tcp_gets_a_figure_only_from_the_hosts_full_cpu(cpu, lines):
    """On a real 30 Mbit/s link, it carried 54 for half a second, and 28 over twelve."""
    text = f"cpu: {cpu}\ntraffic: udp\nproto: tcp\ndirection: both\n{lines}"
    (row,), _ = measured(StandIn(), text, expect=0 if cpu == "host" and not lines else 3)
    assert ("one direction at a time" in row["note"]) == bool(lines)


@pytest.mark.parametrize(
    ("lines", "full_receiver"),
    [
        ("cpu: pi4\ndirection: receive", "device"),
        ("cpu: pi4\ndirection: both", "device"),
        ("cpu: pi4\ndirection: receive\nlink_delay: 10ms", "device"),
        ("cpu: pi4\ndirection: receive\ncall: true", "device"),
        ("cpu: pi4\npeer_cpu: mt7621", "peer"),
        ("cpu: pi4", None),
        ("cpu: pi4\npeer_cpu: mt7621\ndirection: receive", None),
        ("cpu: pi4\ndirection: receive\nlink_rate: 20mbit", None),
        ("cpu: host\ndirection: receive", None),
    ],
)
def test_a_full_cpu_that_receives_udp_over_tcp_has_no_figure(lines, full_receiver):
    """It paid for the other end's sending: an N100 read 1,083 Mbit/s, or 1,496 where that went in bundles."""
    (row,), _ = measured(StandIn(), f"traffic: udp\nproto: tcp\n{lines}", expect=3 if full_receiver else 0)
    assert (f"the {full_receiver}'s CPU is the limit" in row["note"]) == bool(full_receiver) != bool(row["mbit_s"])


def test_a_receivers_cpu_use_is_not_given_behind_a_slower_link():
    rows, _ = measured(StandIn(), "cpu: pi4\ntraffic: udp\nproto: tcp\nlink_rate: 20mbit\ndirection: [send, receive]")
    assert [bool(row["device_cpu_percent"]) for row in rows] == [True, False]


def test_no_quotas_burst_of_udp_overflows_a_tcp_tunnels_send_buffer():
    """A real lab's OpenVPN dropped up to a third of it, after its CPU time was spent."""
    measured(labs := StandIn(), "cpu: pi4\ntraffic: udp\nproto: tcp\nsndbuf: 16k")
    under_quotas, *_, on_its_link = labs.plans
    assert (under_quotas.case.sndbuf, on_its_link.case.sndbuf, on_its_link.quotas) == (None, 16384, {})


def test_tighter_packing_on_its_link_lifts_no_box_above_its_cpu():
    """A delay made a Pi 3 send 7% more, and one that could take 28 Mbit/s read 35."""
    text = "cpu: pi3b-plus\ntraffic: udp\nproto: tcp\ndatagram_bytes: 160\nlink_delay: [0ms, 15ms]\nrepeats: 2"
    (near, far), _ = measured(labs := StandIn(), text)
    assert (rate(far), far["bottleneck"]) == (pytest.approx(rate(near), rel=0.005), "device")
    assert sum(bool(plan.capacity) for plan in labs.plans) == 3  # only its first sample needs two tries


def test_udp_that_waits_in_a_tcp_socket_does_not_count_as_carried():
    """It made a tunnel seem to shrink its packets by a tenth, and the CPU's shaper that much too slow."""
    reading = read(planned("traffic: udp\nproto: tcp\ndirection: receive"), 0, 100, back_mbit_s=100)
    reading = replace(reading, flows=[flow("receive", 100)])
    clean = wire_ratios(reading)["peer"], sample_from(reading).wire_ratio
    received, sent = reading.span.last.interfaces["peer"]["vpn0"]
    reading.span.last.interfaces["peer"]["vpn0"] = received, Volume(1.3 * sent.bytes, 1.3 * sent.packets)
    assert (wire_ratios(reading)["peer"], sample_from(reading).wire_ratio) == clean
    assert clean[1] == pytest.approx(OUTER_BYTES / INNER_BYTES)


def test_the_hosts_full_cpu_gives_no_wire_ratio_for_udp_over_tcp():
    rows, _ = measured(StandIn(), "cpu: host\ntraffic: udp\nproto: [udp, tcp]")
    assert [bool(row["wire_ratio"]) for row in rows] == [True, False]
