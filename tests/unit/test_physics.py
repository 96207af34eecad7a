"""A figure obeys physics, or is not given. On the stand-in."""

import itertools
import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import measured, query, rate, scenario, stored_run, weaklink
from readings import flow, on_its_link, planned, read
from stand_in import BUSY, STEADY, Attempt, StandIn, in_turn

from weaklink.cpu.predict import predict
from weaklink.emulation.allowances import queue_packets, spare_buffer
from weaklink.emulation.planning import unlimited_plan
from weaklink.errors import Withheld
from weaklink.measure.attempts import take_reading
from weaklink.measure.doubts import unstretched_waits_show, verify_trust
from weaklink.measure.figures import sample_from
from weaklink.measure.limits import bottleneck, needed_core_use, overflow_share
from weaklink.measure.stalls import Stall
from weaklink.results.facts import ScenarioFacts
from weaklink.results.sample import Sample
from weaklink.results.store import read_run
from weaklink.results.summary import CaseRecord, Noise, summarise
from weaklink.tools.host_facts import Methods
from weaklink.tools.kernel import CpuCounters, Volume

pytestmark = pytest.mark.usefixtures("no_charts")


def moody(*speeds):
    """A host whose speed changes from one attempt to the next."""
    turns = itertools.cycle(speeds)
    return lambda *_: Attempt(host_speed=next(turns))


@pytest.mark.parametrize("speed", [0.6, 1.6])
def test_the_hosts_drift_moves_neither_direction_of_a_full_link(speed):
    text = "cpu: [mt7986, host]\nlink_rate: 100mbit/20mbit\ndirection: both"
    (box, host), _ = measured(StandIn(moody(speed), cores=4), text)
    for column in ("send_mbit_s", "receive_mbit_s"):
        assert float(box[column]) == pytest.approx(float(host[column]), rel=0.01)
    assert box["bottleneck"] == "link"


@pytest.mark.parametrize("speed", [0.6, 1, 1.6])
@pytest.mark.parametrize(("link", "limit"), [(105, "link"), (115, "device"), (1000, "device")])
def test_near_the_links_rate_the_slower_of_the_two_decides(link, limit, speed):
    (row,), _ = measured(StandIn(moody(speed)), f"cpu: pi4\nlink_rate: {link}mbit")
    assert (rate(row), row["bottleneck"]) == (pytest.approx(min(101, 0.907 * link), rel=0.01), limit)
    assert float(row["mbit_s_high"]) <= float(row["hardware_mbit_s_high"]) < 0.92 * link


def test_a_slow_cpu_leaves_a_slow_direction_its_rate():
    (row,), _ = measured(StandIn(), "cpu: pi4\nlink_rate: 300mbit/10mbit\ndirection: both")
    assert (float(row["send_mbit_s"]), rate(row)) == pytest.approx((9.07, 101), rel=0.07)


@pytest.mark.parametrize(
    ("lines", "rates", "given"),
    [
        ("link_rate: 300mbit/30mbit", (2.5, 263), (None, 263)),
        ("link_rate: 30mbit/300mbit", (263, 2.5), (263, None)),
        ("link_rate: 300mbit/30mbit", (14.5, 255), (14.5, 255)),
        ("link_rate: 300mbit/30mbit", (6, 6), (6, 6)),
        ("link_rate: 300mbit/30mbit\ntraffic: udp", (2.5, 263), (2.5, 263)),
    ],
)
def test_the_little_that_acknowledgements_leave_of_a_direction_is_not_given(lines, rates, given):
    (case,) = scenario(f"cpu: host\ndirection: both\n{lines}").cases
    sample = Sample(mbit_s=sum(rates), send_mbit_s=rates[0], receive_mbit_s=rates[1], bottleneck="link")
    result = summarise(CaseRecord(1, case, samples=[sample] * 3), Noise([]), ScenarioFacts(name="uneven"))
    assert (result.send_mbit_s, result.receive_mbit_s, result.mbit_s) == (*given, pytest.approx(sum(rates)))
    assert ("acknowledgements" in (result.note or "")) == (None in given)


def test_a_cpu_with_much_to_spare_is_measured_once_and_one_without_every_time():
    for link, quota_readings in (("20mbit", 1), ("100mbit", 4)):
        measured(labs := StandIn(), f"cpu: pi4\nlink_rate: {link}\nrepeats: 4")
        assert [sum(plan.limited == kind for plan in labs.plans) for kind in (True, False)] == [quota_readings, 4]


@pytest.mark.parametrize("lines", ["link_delay: 20ms", "link_loss: 1%", "txqueuelen: 20", "rcvbuf: 512k\ntraffic: udp"])
def test_no_quota_meets_what_its_pauses_would_upset(lines):
    (row,), _ = measured(labs := StandIn(), f"cpu: pi4\n{lines}")
    under_quotas, *_, on_its_link = labs.plans
    assert (under_quotas.case == under_quotas.twin.case, on_its_link.quotas) == (True, {})
    assert (rate(row), row["bottleneck"]) == (pytest.approx(float(row["profile_mbit_s"]), rel=0.01), "device")


@pytest.mark.parametrize(
    ("lines", "spared"),
    [
        ("cpu: pi4\nlink_rate: 20mbit", [True, True]),
        ("cpu: host\nlink_rate: 20mbit", [True, True]),
        ("cpu: host\nlink_rate: 10gbit", [True, False, False]),
    ],
)
def test_only_a_full_cpu_keeps_the_queues_that_the_labs_pauses_can_overflow(lines, spared):
    measured(labs := StandIn(), f"{lines}\ncall: true\nrepeats: 2")
    assert [bool(spare_buffer(plan, "device")) for plan in labs.plans if not plan.limited] == spared
    assert [queue_packets(plan) > 500 for plan in labs.plans if not plan.limited] == spared


@pytest.mark.parametrize(("back_mbit_s", "is_given"), [(60, False), (90, True)])
def test_a_direction_that_an_overflow_held_back_is_withheld_even_if_the_other_is_full(back_mbit_s, is_given):
    plan = on_its_link("link_rate: 100mbit/20mbit\ndirection: both", device=900)
    reading = read(plan, 18, None, back_mbit_s=back_mbit_s)
    reading.span.last.protocols["device"]["Udp:RcvbufErrors"] = 45
    with nullcontext() if is_given else pytest.raises(Withheld, match="rmem_max"):
        verify_trust(reading)


@pytest.mark.parametrize(("spent", "is_the_labs"), [(0.5, True), (1, False)])
def test_only_a_full_cpu_is_meant_to_drop_udp(spent, is_the_labs):
    reading = read(planned("traffic: udp", peer=100), 100, 100, spent=spent)
    reading.span.last.protocols["peer"]["Udp:RcvbufErrors"] = 900
    assert (overflow_share(reading) > 0) == is_the_labs


@pytest.mark.parametrize(("sent", "limit", "senders_use"), [(1.2, "peer", 1 / 1.2), (1, "device", 1)])
def test_udps_surplus_does_not_make_its_sender_the_limit(sent, limit, senders_use):
    """A Pi 4 that overloaded a Pi 3 was as busy as that, and so took the blame."""
    reading = read(planned("traffic: udp", device=120, peer=100), 100, 100)
    received, out = reading.span.last.interfaces["device"]["vpn0"]
    reading.span.last.interfaces["device"]["vpn0"] = received, Volume(sent * out.bytes, sent * out.packets)
    assert (sample_from(reading).bottleneck, needed_core_use(reading, "device")) == (limit, pytest.approx(senders_use))


@pytest.mark.parametrize(("spent", "resent", "is_given"), [(0.1, 8, False), (0.1, 0, True), (1, 8, True)])
def test_no_cpus_rate_is_worked_out_from_a_core_that_tcps_time_outs_left_idle(spent, resent, is_given):
    """From a tenth of a core, 60 Mbit/s came out as anything from 15 to 43."""
    reading = read(planned(), 100 * spent, 100, spent=spent)
    reading = replace(reading, flows=[flow("send", 100 * spent, retransmits=resent)])
    with nullcontext() if is_given else pytest.raises(Withheld, match="never full"):
        verify_trust(reading)


@pytest.mark.parametrize(("delay", "round_trip_ms", "is_given"), [(2, 4.2, True), (2, 4.7, False), (20, 50, True)])
def test_a_rate_that_wirefilters_own_time_held_back_is_withheld(delay, round_trip_ms, is_given):
    case = scenario(f"cpu: host\nlink_rate: 1gbit\nlink_delay: {delay}ms\nlink_loss: 0.5%").cases[0]
    reading = read(unlimited_plan(predict(case)), 110, None)
    with nullcontext() if is_given else pytest.raises(Withheld, match="longer link_delay"):
        verify_trust(replace(reading, pings=[[(1, round_trip_ms)]], methods=Methods(delay="wirefilter")))


@pytest.mark.parametrize(("cpu_seconds", "error"), [(0.2, Stall), (1.9, Withheld)])
def test_a_stall_behind_an_overloaded_wirefilter_is_not_blamed_on_openvpn(cpu_seconds, error):
    plan = unlimited_plan(predict(scenario("cpu: host\nlink_rate: 1gbit\nlink_delay: 10ms").cases[0]))
    stalled = replace(read(plan, 110, None), flows=[flow("send", 110, silence=1)], methods=Methods(delay="wirefilter"))
    stalled.span.last.cpu["device"] = CpuCounters(cpu_seconds, 0, 0, None)
    with pytest.raises(error):
        take_reading(SimpleNamespace(observe=lambda *_: stalled), plan, 2)


def test_a_correction_past_its_bound_is_never_applied():
    (row,), _ = measured(StandIn(in_turn(Attempt(host_speed=1 / 2.6))), "cpu: pi4")
    (first, *_, last) = query("SELECT kept, pace_correction FROM samples")
    assert (first, last) == ((0, pytest.approx(2.6, rel=0.01)), (1, pytest.approx(1, rel=0.01)))
    (row,), _ = measured(StandIn(moody(0.3, 3)), "cpu: pi4\nrepeats: 3", expect=3)
    assert (row["status"], row["mbit_s"], "kept changing" in row["note"]) == ("skipped", "", True)


def test_a_withheld_turn_does_not_cost_a_case_its_other_samples():
    (row,), _ = measured(StandIn(in_turn(STEADY, *[BUSY] * 3)), "cpu: pi4\nrepeats: 3")
    assert (row["status"], row["samples"]) == ("ok", "3")


def test_a_build_that_ignores_the_mask_stands_only_for_a_cpu_with_nothing_to_hide():
    labs = StandIn(unmasked_builds=["mbed"])
    (lacking, having), _ = measured(labs, "cpu: [mt7621, n100]", "--openvpn", "mbed", expect=3)
    assert (lacking["status"], lacking["mbit_s"], having["status"]) == ("skipped", "", "ok")
    assert "mbed TLS 3.6.2, ignores the mask" in lacking["note"]
    Path("s.yaml").write_text("cpu: mt7621")
    for option, code in (("--openvpn", 3), ("--base-openvpn", 4)):
        assert "ignores the mask" in weaklink("gate", "s.yaml", "s.yaml", option, "mbed", labs=labs, expect=code).stdout


@pytest.mark.parametrize("k", [1, 5])
def test_a_ping_is_never_scaled(k):
    rows, _ = measured(StandIn(), "cpu: [pi1, n100]\ntraffic: ping\nlink_delay: 10ms", "--slow-motion", k)
    assert [float(row["idle_rtt_ms"]) for row in rows] == [21, 21]


@pytest.mark.parametrize("noisy", ["rcvbuf: 8192", "cipher: AES-128-GCM"])
def test_a_steady_case_keeps_its_interval_beside_a_noisy_one(noisy):
    def samples(case):
        return [104.25, 105.25] if case.cipher == "AES-256-GCM" and not case.rcvbuf else [40, 95]

    steady, _ = read_run(stored_run("run", f"cpu: pi4\nextra_cases: [{{{noisy}}}]", samples)).rows
    assert 97 < steady.mbit_s_low < steady.mbit_s_high < 113


def test_a_line_is_as_slow_for_a_real_box():
    Path("s.yaml").write_text("cpu: [mt7986, pi5]\nrepeats: 2")
    weaklink("run", "s.yaml", "--out", "a", labs=StandIn())
    said = weaklink("run", "s.yaml", "--out", "b", "--set", "link_rate=100mbit/20mbit", labs=StandIn()).stdout
    assert "CPU profile" not in said
    for case in json.loads(weaklink("compare", "a", "b", "--json").stdout)["cases"]:
        assert case["hardware_ratio_low"] < case["ratio"] < case["hardware_ratio_high"] < 0.2


@pytest.mark.parametrize(
    ("lines", "is_free"),
    [("proto: tcp\nlink_rate: 20mbit", True), ("link_rate: 20mbit", True), ("proto: tcp\nlink_delay: 5ms", False)],
)
def test_no_fixed_window_decides_how_two_directions_share_a_full_link(lines, is_free):
    """With fixed ones, eight clients carried 40 Mbit/s where `host` carried 49."""
    (row,), _ = measured(StandIn(), f"cpu: pi4\ndirection: both\n{lines}")
    assert (row["tcp_window_bytes"] == "") == is_free


@pytest.mark.parametrize(("name", "size"), [("rcvbuf", 131072), ("sndbuf", 131072), ("txqueuelen", 40)])
def test_a_tcp_tunnel_whose_timing_decides_how_far_one_direction_starves_is_skipped(name, size):
    text = f"cpu: pi4\ndirection: both\nproto: tcp\n{name}: {size}\nlink_rate: [20mbit, 1gbit]"
    (full, with_room), _ = measured(StandIn(), text, expect=3)
    assert (full["status"], f"leave {name} out" in full["note"], with_room["status"]) == ("skipped", True, "ok")


@pytest.mark.parametrize(
    ("lines", "is_skipped"),
    [
        ("cpu: pi5\nlink_loss: 0.5%", True),
        ("cpu: n100\nproto: tcp\nsndbuf: 16384", True),
        ("cpu: pi5\nlink_loss: 0.5%\nlink_delay: 5ms", False),
        ("cpu: pi5\nlink_loss: 0.5%\nlink_rate: 100mbit", False),
        ("cpu: pi5\nlink_loss: 0.5%\nstreams: 8", False),
        ("cpu: mt7621\nlink_loss: 0.5%", False),
    ],
)
def test_a_rate_that_the_boxs_own_round_trip_decides_is_not_given(lines, is_skipped):
    """Slow motion shrinks that round trip: a Pi 5 read 680 Mbit/s under a loss that left the host 280."""
    (row,), _ = measured(StandIn(), lines, expect=3 * is_skipped)
    assert ("Give your line's link_delay" in row["note"]) == is_skipped


@pytest.mark.parametrize(("queue", "down", "limit"), [("default", 40, "link"), (40, 40, "unknown"), (40, 90, "link")])
def test_a_full_upload_is_not_blamed_for_a_download_that_a_short_queue_may_hold_back(queue, down, limit):
    lines = f"link_rate: 100mbit/20mbit\ndirection: both\nlink_delay: 10ms\ntxqueuelen: {queue}"
    on_the_host = unlimited_plan(predict(scenario(f"cpu: host\n{lines}").cases[0]))
    for plan in (on_the_host, on_its_link(lines, device=500)):
        assert bottleneck(read(plan, 18, 18, back_mbit_s=down)) == limit


@pytest.mark.parametrize(
    ("lines", "core_share", "limit"), [("", 0.75, "host"), ("", 0.2, "unknown"), ("link_delay: 10ms", 0.75, "unknown")]
)
def test_tcp_is_not_blamed_where_the_hosts_two_ends_wait_for_each_other(lines, core_share, limit):
    """A real lab carried 150 Mbit/s with three quarters of each core, on 300 Mbit/s as on 10 Gbit/s."""
    plan = unlimited_plan(predict(scenario(f"cpu: host\nlink_rate: 300mbit\n{lines}").cases[0]))
    reading = replace(read(plan, 150, 150), host_cores=2)
    for node in plan.nodes:
        reading.span.last.cpu[plan.slot_of(node, 0)] = CpuCounters(core_share * reading.span.seconds, 0, 0, None)
    assert bottleneck(reading) == limit


@pytest.mark.parametrize(("loss", "slow_motion"), [("0.1%", 4), ("3%", 1)])
def test_much_loss_runs_in_real_time_whatever_was_asked(loss, slow_motion):
    measured(labs := StandIn(), f"cpu: pi4\nlink_rate: 30mbit\nlink_loss: {loss}", "--slow-motion", "4")
    assert labs.plans[-1].slow_motion == slow_motion


@pytest.mark.parametrize(("mbit_s", "is_doubted"), [(10, True), (13.6, False)])
def test_under_much_loss_slow_motion_is_trusted_only_at_a_full_shaper(mbit_s, is_doubted):
    plan = on_its_link("link_rate: 30mbit\nlink_loss: 3%", slow_motion=2)
    assert unstretched_waits_show(read(plan, mbit_s, None)) == is_doubted
