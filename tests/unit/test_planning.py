"""The host costs 10 ns a byte, so a CPU that manages 100 Mbit/s, at 80 ns a byte, is an eighth of a host core."""

import math

import pytest
from helpers import scenario
from hypothesis import given, strategies
from readings import on_its_link, planned

from weaklink.cpu.predict import predict
from weaklink.emulation import allowances, queues, tcp
from weaklink.emulation.duration import sample_seconds
from weaklink.emulation.planning import host_plan
from weaklink.errors import Unsupported
from weaklink.lab import wiring
from weaklink.scenario.case import Case
from weaklink.tools.kernel import Quota


def test_a_prediction_needs_no_lab():
    udp = predict(scenario("cpu: gx-412tc\ntraffic: udp\ndatagram_bytes: 500").cases[0])
    assert (udp.bits_s / 1e6, udp.evidence.level) == (pytest.approx(56.3, rel=0.03), "fitted")  # as published
    one, eight = (predict(case) for case in scenario("cpu: pi4\npeer_cpu: same\ntunnels: [1, 8]").cases)
    assert eight.bits_s == pytest.approx(4 * one.bits_s)
    assert predict(Case("host").normalised()).evidence is None


def test_a_quota_is_the_hosts_cost_over_the_profiles():
    plan = planned()
    assert (plan.quotas, plan.twin.quotas) == (
        {"device-core-0": Quota(3125, 25000)},
        {"twin-device": Quota(2875, 23000)},
    )
    assert (plan.slow_motion, plan.expected_bits_s) == (1, pytest.approx(100e6))
    assert planned(drift=1.1).quotas["device-core-0"].share == pytest.approx(0.1375, rel=1e-3)


def test_slow_motion_scales_quotas_rates_and_delays_alike():
    # Four tunnels and the twin would take 5 × 12.5 MB/s × 25 ns = 1.56 host cores.
    plan = planned("tunnels: 4", least_slow_motion=2)
    assert (plan.slow_motion, len(plan.quotas)) == (3, 4)
    assert plan.quotas["device-core-3"].share == pytest.approx(0.125 / 3, rel=1e-3)
    assert planned(least_slow_motion=5).slow_motion == 5
    line = on_its_link("link_rate: 600mbit/300mbit\nlink_delay: 10ms\nlink_jitter: 2ms", device=400, slow_motion=3)
    assert line.link_bits_s == pytest.approx({"device": 100e6, "peer": 200e6})
    assert (line.round_trip_seconds, line.jitter_seconds) == pytest.approx((0.06, 0.006))


@given(strategies.floats(0.5, 3000), strategies.none() | strategies.floats(5, 3000), strategies.integers(1, 8))
def test_an_engine_that_rounds_is_given_nothing_to_round(device, peer, tunnels):
    try:
        plan = planned(f"tunnels: {tunnels}\nlink_rate: 100mbit", device=device, peer=peer, step=0.01)
    except Unsupported as refusal:
        assert "no less than 1%" in str(refusal)
        return
    assert {100 * quota.quota_us % quota.period_us for lane in plan.lanes for quota in lane.quotas.values()} == {0}
    in_the_lab = min(node.cores * node.quota.share * 8 / 10e-9 for node in plan.nodes.values() if node.quota)
    assert in_the_lab * plan.time_scale == pytest.approx(1e6 * min(device * tunnels, peer or 1e9))


def test_slow_motion_stretches_tcps_time_out_and_the_sample_with_it():
    plans = [on_its_link("link_loss: 3%\nproto: tcp", slow_motion=k) for k in (1, 20)]
    assert list(map(allowances.time_out_seconds, plans)) == pytest.approx([0.2, 4])
    assert [sample_seconds(plan, 1) for plan in plans] == pytest.approx([2, 40])
    assert "4000" in map(str, dict(wiring.path_steps(plans[1], with_loss=True))["endpoint"]["device-lan"])
    assert "4000" in map(str, dict(wiring.path_steps(plans[1], with_loss=True))["transport"]["device"])
    with pytest.raises(Unsupported, match="a sample would take"):
        sample_seconds(on_its_link("link_rate: 100kbit\ntraffic: udp\ndatagram_bytes: 60000", slow_motion=20), None)


@pytest.mark.parametrize(
    ("lines", "shaped", "as_cpu"),
    [
        ("link_rate: 50mbit", (50, 50), []),
        ("link_delay: 10ms", (110, 1000), ["device"]),
        ("link_delay: 10ms\ndirection: receive", (1000, 110), ["peer"]),
        ("link_delay: 10ms\ndirection: both", (57.6, 57.6), ["device", "peer"]),
        ("link_rate: 300mbit/10mbit\ndirection: both", (10, 105.3), ["peer"]),
    ],
)
def test_on_its_link_a_shaper_stands_for_the_cpu_where_that_is_slower(lines, shaped, as_cpu):
    plan = on_its_link(lines)
    assert [rate / 1e6 for rate in plan.link_bits_s.values()] == pytest.approx(shaped, rel=0.01)
    assert (plan.quotas, plan.twin, list(filter(plan.is_shaped_as_cpu, plan.nodes))) == ({}, None, as_cpu)


@pytest.mark.parametrize(
    ("loss", "delay", "k", "control"), [(1, 20, 3, "cubic"), (0.1, 40, 3, "reno"), (0.01, 100, 1, "cubic")]
)
def test_slow_motion_never_lets_cubic_grow_faster_than_it_would(loss, delay, k, control):
    plan = on_its_link(f"link_loss: {loss}%\nlink_delay: {delay}ms", slow_motion=3)
    assert (plan.slow_motion, tcp.congestion_control(plan)) == (k, control)


def test_a_sample_holds_several_of_a_rare_loss():
    plan = on_its_link("link_loss: 0.01%\nlink_delay: 20ms")
    packets = sample_seconds(plan, 0.5) * tcp.loss_ceiling_bits_s(plan.case) / 8 / 1440
    assert packets > 5 / 0.0001


def test_a_sample_is_sized_to_its_case():
    assert (sample_seconds(planned(), None), sample_seconds(planned(), 0.2), sample_seconds(planned(), 7)) == (
        0.5,
        0.2,
        7,
    )
    sped_up = planned(device=0.5)
    assert (sped_up.period_seconds, sample_seconds(sped_up, None)) == pytest.approx((0.025, 0.5))
    tiny, slow_link = planned("link_delay: 1ms", device=2), on_its_link("link_rate: 100kbit")
    assert tiny.period_seconds == pytest.approx(0.8)
    assert sample_seconds(tiny, None) > 15 * 0.8 > sample_seconds(tiny, 2) > 5 * 0.8
    assert allowances.time_out_seconds(tiny) > 0.8
    assert sample_seconds(slow_link, None) * 100e3 / 8 > 50 * allowances.block_bytes(slow_link, "send")
    assert allowances.window_bytes(slow_link) * 8 / 100e3 < 1 < allowances.ping_interval_seconds(slow_link)


@pytest.mark.parametrize("lines", ["link_rate: 300mbit/10mbit\ndirection: both", "link_loss: 2%", "txqueuelen: 30"])
def test_the_lab_fixes_no_window_that_would_decide_the_figure(lines):
    assert allowances.window_bytes(on_its_link(lines)) == 0


def test_the_labs_own_queue_is_one_that_every_kernel_takes():
    assert allowances.queue_packets(on_its_link("link_delay: 100ms\nmssfix: 700", device=900)) == 32767


@pytest.mark.parametrize(("lines", "packets"), [("proto: tcp", 500), ("txqueuelen: 200", 200)])
def test_a_queue_that_decides_a_calls_delay_is_the_cases_own(lines, packets):
    assert allowances.queue_packets(on_its_link(f"link_rate: 20mbit\ncall: true\n{lines}")) == packets


def test_tcps_window_covers_the_path_and_every_queue_holds_it():
    near, crowd, far = planned(), planned("layout: server\ntunnels: 64"), on_its_link("link_delay: 50ms")
    assert (allowances.window_bytes(near), allowances.spare_buffer(near, "peer")) == (65535, None)
    window = allowances.window_bytes(far)
    assert 1_250_000 < window < 4 * 1_250_000  # 100 Mbit/s for 100 ms
    assert min(allowances.shaping(far, "device").queue_bytes, 1350 * allowances.queue_packets(far)) > window
    assert allowances.spare_buffer(far, "peer") > window
    assert allowances.warm_up_seconds(far) > 0.5 > allowances.warm_up_seconds(near)
    assert allowances.window_bytes(crowd) < 10_000


@pytest.mark.parametrize(("lines", "queued"), [("", 500), ("tunnels: 16", 8000), ("tunnels: 16\nlayout: server", 500)])
def test_each_process_has_a_queue_for_a_call_to_wait_in(lines, queued):
    plan = planned(f"call: true\n{lines}")
    assert queues.held_seconds(plan, "send") * plan.bits_s("send") == pytest.approx(8 * 1500 * queued)


@pytest.mark.parametrize(
    ("settings", "acks"),
    [
        ("tunnels: 1", "plain"),
        ("sndbuf: 16384", "plain"),
        ("layout: bond\ntunnels: 1", "plain"),
        ("layout: bond\ntunnels: 2", "each"),
        ("call: true", "usual"),
        ("proto: tcp", "plain"),
        ("proto: tcp\nsndbuf: 16384", "usual"),
    ],
)
def test_under_quotas_tcp_has_sack_only_for_real_losses(settings, acks):
    plan = planned(settings)
    assert (allowances.acks(plan), allowances.acks(plan.twin)) == (acks, "plain")


def test_under_quotas_a_tunnel_over_tcp_has_a_fixed_buffer_that_holds_its_flows():
    plan = planned("proto: tcp\nstreams: 4")
    assert allowances.spare_buffer(plan, "peer") >= 4 * allowances.window_bytes(plan)
    assert allowances.spare_buffer(on_its_link("proto: tcp\nlink_delay: 20ms"), "peer") is None


def test_many_flows_on_a_slow_link_are_sampled_after_their_first_turns():
    plan, turn = on_its_link("link_rate: 1mbit\nstreams: 32"), 32 * 8192 * 8 / 1e6
    assert min(allowances.warm_up_seconds(plan), sample_seconds(plan, 1)) >= 2 * turn


@pytest.mark.parametrize("tunnels", [1, 3])
def test_every_flow_has_begun_before_the_sample_does(tunnels):
    """The others' windows hold its start up for a quarter of a second, which failed short samples."""
    plan = on_its_link(f"link_rate: 3mbit\ndirection: both\nlink_delay: 2ms\ntunnels: {tunnels}")
    assert allowances.warm_up_seconds(plan) > 0.25


def test_every_udp_flow_has_begun_though_eight_processes_take_turns_on_a_core():
    """The last began 0.3 s into its sample, which failed it."""
    one, eight = (planned(f"traffic: udp\ndirection: both\ntunnels: {count}") for count in (1, 64))
    assert allowances.warm_up_seconds(eight) > 14 * eight.period_seconds
    assert allowances.warm_up_seconds(one) < 2 * one.period_seconds


@pytest.mark.parametrize("slow_motion", [1, 2])
def test_the_probes_that_flows_send_as_they_begin_have_crossed_before_the_sample(slow_motion):
    """At half speed they took an eighth of a short sample."""
    plan = on_its_link("link_rate: 3mbit\ntunnels: 3\ntun_mtu: 6000\nlink_delay: 2ms", slow_motion=slow_motion)
    assert allowances.warm_up_seconds(plan) > 3 * allowances.turn_seconds(plan) > 0.7


def test_the_twin_has_as_many_streams_where_their_cost_would_be_the_labs_own():
    """Without that, 32 read a fifth below one."""
    assert [planned(f"streams: {count}").twin.case.streams for count in (8, 32)] == [1, 32]


def test_a_tunnel_over_tcp_starts_with_what_a_long_path_holds():
    """Jitter ended its slow start early, and a short sample then read an eighth too low."""
    steps = dict(wiring.path_steps(on_its_link("proto: tcp\nlink_delay: 10ms"), with_loss=True))
    assert steps["transport"]["device"][-2] >= 250_000  # 100 Mbit/s for 20 ms


@pytest.mark.parametrize(
    ("quick", "slow"),
    [
        ("txqueuelen: 40\nlink_rate: 50mbit", "txqueuelen: 40\nlink_rate: 50mbit\ncall: true"),
        ("call: true\nlink_rate: 50mbit\nstreams: 8", "call: true\nlink_rate: 50mbit"),
        ("call: true\nlink_rate: 50mbit\ntraffic: udp", "call: true\nlink_rate: 50mbit"),
    ],
)
def test_the_lab_waits_for_a_queue_only_as_long_as_a_figure_needs(quick, slow):
    for seconds in (allowances.warm_up_seconds, lambda plan: sample_seconds(plan, 0.4)):
        assert seconds(on_its_link(quick)) < 0.6 * seconds(on_its_link(slow))


def test_a_download_has_time_to_grow_a_window_of_small_packets_over_the_uploads_queue():
    """By hand, cubic needs 8 s for a third of 20 Mbit/s over 260 ms. After 4.5 s, the download read a quarter low."""
    plan = on_its_link("link_rate: 20mbit/5mbit\ntunnels: 3\ndirection: both\ntun_mtu: 900")
    assert 8 < allowances.warm_up_seconds(plan) < 10


def test_the_twin_of_a_server_has_its_mix_of_ciphers():
    """With only the first, a mix took on the noise of two calibrations, and read faster than either cipher."""
    plan = planned("layout: server\ntunnels: 4\nclient_ciphers: AES-256-GCM:AES-128-CBC\nauth: SHA1")
    assert (plan.twin.case.ciphers, plan.twin.case.auth) == (plan.case.ciphers, "SHA1")


@pytest.mark.parametrize("lines", ["streams: 6", "tunnels: 2"])
def test_all_windows_together_queue_for_a_quarter_of_a_second_on_a_slow_link(lines):
    plan = on_its_link(f"link_rate: 3mbit\n{lines}")
    assert 8 * allowances.window_bytes(plan) * plan.flow_count / 3e6 == pytest.approx(0.25, rel=0.01)


def test_host_waits_for_two_directions_to_settle_on_any_link():
    cases = scenario("cpu: host\ndirection: both\nlink_rate: [30mbit, default]").cases
    even, endless = (host_plan(predict(case)) for case in cases)
    assert allowances.warm_up_seconds(even) > 3 > 0.1 > allowances.warm_up_seconds(endless)


@pytest.mark.parametrize("slow_motion", [1, 2])
def test_a_bond_waits_for_two_directions_to_settle_on_an_even_link(slow_motion):
    """Without that, it was read in its slow start, and k moved one direction by a quarter."""
    plan = on_its_link("link_rate: 3mbit\nlayout: bond\ntunnels: 3\ndirection: both", slow_motion=slow_motion)
    assert min(allowances.warm_up_seconds(plan), sample_seconds(plan, 0.4)) > 3


@pytest.mark.parametrize(("buffer", "least", "most"), [(32768, 1.25, 1.3), (2**21, 0.4, 0.5)])
def test_a_sample_holds_many_of_the_bursts_that_a_small_buffer_makes(buffer, least, most):
    """With four of them, k moved the rate by a sixth."""
    plan = on_its_link(f"proto: tcp\nrcvbuf: {buffer}\nlink_delay: 25ms")
    assert least <= sample_seconds(plan, 0.4) <= most


@pytest.mark.parametrize(("buffer", "slow_motion"), [(32768, 1), (2**21, 2)])
def test_bursts_that_wait_for_a_delayed_acknowledgement_run_in_real_time(buffer, slow_motion):
    """At half speed, they read a sixth too high."""
    assert on_its_link(f"proto: tcp\nrcvbuf: {buffer}\nlink_delay: 25ms", slow_motion=2).slow_motion == slow_motion


def test_udp_through_a_tunnel_over_tcp_is_sampled_after_its_first_losses():
    """Sooner, eight tunnels read up to a tenth low."""
    over_tcp, over_udp = (on_its_link(f"link_rate: 30mbit\ntraffic: udp\nproto: {each}") for each in ("tcp", "udp"))
    assert allowances.warm_up_seconds(over_tcp) > 0.4 > 0.1 > allowances.warm_up_seconds(over_udp)


@pytest.mark.parametrize(
    ("lines", "mbit_s"),
    [
        ("tunnels: 2\nlink_loss: 0.5%", 100),
        ("tunnels: 2\ntxqueuelen: 20", 100),
        ("tunnels: 2\nlink_loss: 0.5%\nlink_rate: 150mbit", 100),
        ("tunnels: 2\nlink_loss: 0.5%\ndirection: both", 50),
        ("tunnels: 2\nlink_loss: 0.5%\ntraffic: udp", math.inf),
        ("tunnels: 2\nlink_loss: 0.5%\nlayout: server", math.inf),
        ("tunnels: 2\nlink_delay: 10ms", math.inf),
        ("link_loss: 0.5%", math.inf),
    ],
)
def test_no_tunnel_gets_the_core_of_one_that_waits_after_a_loss(lines, mbit_s):
    shaping = allowances.core_shaping(on_its_link(lines, device=200), "device")
    assert shaping.bits_s / 1e6 == pytest.approx(1.08 * mbit_s, rel=0.05)  # with its headers
