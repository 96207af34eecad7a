"""The buffers and queues that the lab gives OpenVPN, so that its own bursts do not decide a figure."""

import pytest
from helpers import scenario
from readings import on_its_link, planned

from weaklink.emulation import allowances, queues
from weaklink.lab import wiring


def test_udps_surplus_has_time_to_fill_the_queues_of_a_tunnel_over_tcp():
    plan = on_its_link("link_rate: 10mbit\ncall: true\ntraffic: udp\nproto: tcp\nsndbuf: 128k\nstreams: 8")
    assert allowances.warm_up_seconds(plan) > queues.held_seconds(plan, "send") / 0.2


def test_a_socket_needs_room_for_each_fragment_of_a_window():
    """Counted as whole packets, they overflowed it: one case read a quarter of its rate, and another stalled."""
    whole, in_fragments = scenario("cpu: mt7621\nrcvbuf: 70000\ntun_mtu: [default, 6000]").cases
    assert (allowances.short_queues(whole), allowances.short_queues(in_fragments)) == ([], ["rcvbuf"])
    assert allowances.short_queues(in_fragments.but(rcvbuf=32768, path_mtu=9000)) == ["rcvbuf"]
    assert allowances.spare_buffer(planned("mssfix: 1300 fixed\nfragment: 1300 mtu"), "peer")


@pytest.mark.parametrize(
    ("lines", "peer", "spared"),
    [
        ("traffic: udp", None, ["peer"]),
        ("traffic: udp", 900, ["peer"]),
        ("traffic: udp", 10, ["device"]),
        ("traffic: udp", 100, ["device", "peer"]),
        ("traffic: udp", 130, ["device", "peer"]),
        ("call: true", 130, ["peer"]),
        ("call: true", 100, []),
    ],
)
def test_an_emulated_end_has_room_for_the_other_ends_bursts(lines, peer, spared):
    """A Pi 4 that sends 118 Mbit/s of UDP read 85 where a Pi 5 received it, and its call had no delay."""
    for lane in planned(lines, device=100, peer=peer).lanes[: 1 if "call" in lines else 2]:
        assert [node for node in lane.nodes if allowances.spare_buffer(lane, node)] == spared


@pytest.mark.parametrize(
    ("lines", "is_fixed"),
    [("", [True, True]), ("traffic: udp", [True, False]), ("call: true", [False, False])],
)
def test_an_idle_receivers_tcp_buffer_grows_to_take_udps_bursts(lines, is_fixed):
    """With a fixed one, part of the sending was done in the receiver's CPU time, and read up to 40% too fast."""
    plan = planned(f"proto: tcp\n{lines}")
    assert [bool(allowances.spare_buffer(plan, node)) for node in ("device", "peer")] == is_fixed


@pytest.mark.parametrize(("lines", "peer"), [("traffic: udp", "half"), ("", "usual")])
def test_a_burst_of_udp_in_a_tcp_tunnel_does_not_escape_its_acknowledgements(lines, peer):
    """It drew one for 100 packets, and an N100 sent 21% faster than over UDP. With one each, 14% slower."""
    arguments = dict(wiring.path_steps(planned(f"proto: tcp\n{lines}"), with_loss=True))["transport"]
    assert (arguments["device"][-1], arguments["peer"][-1]) == ("usual", peer)
