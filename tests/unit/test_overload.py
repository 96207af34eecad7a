"""The search for the UDP load that overloads a case a little."""

from dataclasses import replace

import pytest
from helpers import measured, scenario
from readings import flow, on_its_link, read
from stand_in import COST, Attempt, StandIn

from weaklink.cpu.predict import predict
from weaklink.emulation.allowances import fills_queues
from weaklink.emulation.planning import unlimited_plan
from weaklink.errors import RetryableError
from weaklink.measure import limits, overload
from weaklink.scenario.framing import packets_per_datagram
from weaklink.tools.iperf3 import parse_report

pytestmark = pytest.mark.usefixtures("no_charts")


@pytest.mark.parametrize(
    ("lines", "packets"),
    [
        ("datagram_bytes: 1400", 1),
        ("datagram_bytes: 1400\nfragment: 1000", 2),
        ("datagram_bytes: 3000\npath_mtu: 9000", 3),
        ("datagram_bytes: 3000", 5),  # the two full ones outgrow the path
        ("datagram_bytes: 3000\ntun_mtu: 6000", 3),
        ("datagram_bytes: 3000\ntunnels: 0", 3),
    ],
)
def test_a_datagram_is_cut_by_the_tunnel_and_then_by_the_path(lines, packets):
    (case,) = scenario(f"cpu: host\ntraffic: udp\n{lines}").cases
    assert packets_per_datagram(case) == packets


def offered(plan, sent_mbit_s, received_mbit_s, crossed_mbit_s):
    plan = replace(plan, offered_bits_s={"send": sent_mbit_s * 1e6})
    return replace(read(plan, crossed_mbit_s, None), flows=[flow("send", received_mbit_s, sent_mbit_s)])


def test_a_load_whose_fragments_halve_the_rate_is_not_cut_below_the_links():
    """The rates are those of a real lab, in which 4.85 Mbit/s was 1.2 times overload, and 4.4 lost nothing."""
    plan = on_its_link("traffic: udp\ndatagram_bytes: 3000\npath_mtu: 9000\nlink_rate: 5mbit")
    assert overload.LoadSearch().with_next_offer(offered(plan, 5.78, 2.84, 4.5)).offered_bits_s[
        "send"
    ] == pytest.approx(4.85e6, 0.01)
    settled = [overload.is_settled(offered(plan, *rates, 4.5)) for rates in ((4.85, 4.04), (5.06, 3.66))]
    assert settled == [True, False]


def test_fragments_that_the_link_lost_are_no_sign_of_overload():
    plan = on_its_link("traffic: udp\ndatagram_bytes: 3000\nlink_loss: 2%")
    assert overload.wants_more(offered(plan, 10, 10 * 0.98**5, 10))


@pytest.mark.parametrize("most_mbit_s", [30, 60, 90, 120, 300, 700])
def test_a_load_is_found_where_overload_lowers_what_arrives(most_mbit_s):
    """A real lab on one core carried 90 Mbit/s in full, but only 62 of 225."""

    def collapsing(plan, _build):
        offer = plan.offered_bits_s["send"] / 1e6
        arriving = most_mbit_s * min(1, max(0.6, most_mbit_s / offer))
        return Attempt(speed=arriving * 1e6 / 8 * COST)

    (row,), _ = measured(StandIn(collapsing), "cpu: host\ntraffic: udp")
    assert 0.8 * most_mbit_s < float(row["mbit_s"]) <= most_mbit_s


def test_the_search_climbs_back_after_a_first_load_that_collapsed():
    """In a real bond, 117 Mbit/s of fragments gave 8. Ten small steps up from there reached only 46."""
    plan, search, offer = on_its_link("traffic: udp"), overload.LoadSearch(), 117
    for _ in range(4):
        arrived = offer if offer < 100 else 8
        offer = search.with_next_offer(offered(plan, offer, arrived, arrived)).offered_bits_s["send"] / 1e6
    assert 85 < offer < 100


def test_a_load_that_never_settles_gives_no_figure():
    def cliff(plan, _build):
        return Attempt(speed=10 if plan.offered_bits_s["send"] < 1e9 else 0.01)

    (row,), _ = measured(StandIn(cliff), "cpu: host\ntraffic: udp", expect=3)
    assert (row["status"], row["mbit_s"], "no steady rate" in row["note"]) == ("skipped", "", True)


@pytest.mark.parametrize(
    ("lines", "waits"), [("", False), ("fragment: 1000", True), ("tun_mtu: 900\nproto: tcp", False)]
)
def test_datagrams_in_fragments_are_measured_once_the_lines_queue_is_full(lines, waits):
    plan = on_its_link(f"traffic: udp\ndatagram_bytes: 1400\nlink_rate: 5mbit\n{lines}")
    assert fills_queues(plan) == waits


def test_small_datagrams_do_not_begin_with_a_flood():
    (case,) = scenario("cpu: host\ntraffic: udp\ndatagram_bytes: 200").cases
    plan = overload.with_first_offer(unlimited_plan(predict(case)))
    assert plan.offered_bits_s["send"] / 8 / 200 < 25_000


def test_a_flow_whose_opening_datagram_was_lost_is_tried_again():
    report = '{"start": {"connected": []}, "intervals": [], "error": "interrupt - the client has terminated"}'
    with pytest.raises(RetryableError, match="hung while starting"):
        parse_report(report)


@pytest.mark.parametrize(("sent_mbit_s", "limit"), [(450, "host"), (1000, "unknown")])
def test_a_sender_that_falls_behind_is_the_hosts_limit(sent_mbit_s, limit):
    """It shared a core with three tunnels, and no one process or link was full. TCP got the blame."""
    plan = unlimited_plan(predict(scenario("cpu: host\ntraffic: udp\nlayout: bond\ntunnels: 3").cases[0]))
    reading = replace(offered(plan, 1000, 450, 450), flows=[flow("send", 450, sent_mbit_s)], host_cores=2)
    assert limits.bottleneck(reading) == limit
