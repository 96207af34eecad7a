"""Many tunnels, UDP, impaired links and latency."""

import json
from pathlib import Path
from unittest import mock

import pytest
from helpers import measured, query, rate

from weaklink.measure import sampler


def test_tunnels_add_up_to_the_core_count(quickest):
    rows, _ = measured(quickest, "cpu: [atom-c2758, pentium4]\ntunnels: [1, 4]\nseconds: 1")
    atom_1, atom_4, pentium_1, pentium_4 = map(rate, rows)
    assert atom_4 > 2.5 * atom_1
    assert pentium_4 < 1.5 * pentium_1
    assert int(rows[1]["slow_motion"]) >= int(rows[0]["slow_motion"])
    assert 0 < float(rows[1]["slowest_tunnel_mbit_s"]) <= atom_4 / 4


def test_a_server_has_one_core_and_many_clients(quickest):
    text = "cpu: gx-412tc\nlayout: server\ntunnels: [1, 16]\nseconds: 1\n"
    (one, many, mixed), _ = measured(
        quickest, text + "extra_cases: [{tunnels: 3, dev: tap, client_ciphers: 'AES-128-CBC:chacha20'}]"
    )
    assert rate(many) < 1.6 * rate(one)
    shares = [float(share) for share in many["tunnel_shares_percent"].split()]
    assert (len(shares), round(sum(shares), -1)) == (16, 100)
    assert 0.5 < float(many["fairness"]) <= 1
    assert int(many["tcp_window_bytes"]) < int(one["tcp_window_bytes"])
    assert (mixed["status"], mixed["cipher"]) == ("ok", "")


def test_a_bond_carries_one_flow_over_all_its_tunnels(quickest):
    text = "cpu: opteron-2386\nlayout: bond\ntunnels: [1, 3]\nkeying: static\ncipher: BF-CBC\nauth: SHA1\nseconds: 1\n"
    (one, three, on_the_nodes), _ = measured(quickest, text + "extra_cases: [{tunnels: 2, role: endpoint}]")
    assert 1.4 * rate(one) < rate(three) < 3.3 * rate(one)
    assert three["bond_method"] in ("kernel", "nftables")
    assert (three["reordered_percent"], three["retransmits"]) == ("", "")
    assert (three["dev"], on_the_nodes["status"]) == ("tap", "ok")


@pytest.mark.slow
def test_udp_follows_the_cpu_and_not_the_queue(quickest):
    text = "cpu: gx-412tc\ntraffic: udp\ndatagram_bytes: 500\ntxqueuelen: [100, 1000]\nseconds: 1\nrepeats: 3"
    (short, long), _ = measured(quickest, text)
    assert rate(short) == pytest.approx(rate(long), rel=0.2)
    assert rate(long) == pytest.approx(56.3, rel=0.3)  # as published
    assert min(float(row["loss_percent"]) for row in (short, long)) > 2


def test_the_bare_link_and_idle_latency(quickest):
    rows, _ = measured(
        quickest,
        "cpu: host\ntunnels: [0, 1]\ntraffic: [tcp, ping]\nlink_rate: 50mbit\n"
        "extra_cases: [{tunnels: 0, traffic: tcp, role: endpoint}]",
    )
    bare, bare_ping, tunnel, tunnel_ping, between_nodes = rows
    assert 30 < rate(bare) < 50
    assert 30 < rate(between_nodes) < 50
    assert (bare["cipher"], bare_ping["mbit_s"], tunnel["idle_rtt_ms"]) == ("", "", "")
    assert 0 < float(bare_ping["idle_rtt_ms"]) < float(tunnel_ping["idle_rtt_ms"])


def test_what_a_full_link_drops_does_not_shrink_the_wire_ratio(quickest):
    """AES-GCM over UDP adds 52 bytes to each packet of 528."""
    text = "cpu: host\ntraffic: udp\ndatagram_bytes: 500\nlink_rate: 20mbit\nlink_queue: 10ms\ncall: false\nseconds: 1"
    (row,), _ = measured(quickest, text)
    assert float(row["loss_percent"]) > 5
    assert float(row["wire_ratio"]) == pytest.approx(580 / 528, abs=0.04)


def test_loss_delay_and_jitter_are_applied(both):
    text = "cpu: host\nlink_rate: 20mbit\nlink_loss: 3%\nseconds: 1\n"
    text += "extra_cases: [{link_loss: 0, link_delay: 20ms, link_jitter: 10ms, traffic: ping}]"
    (lossy, delayed), _ = measured(both, text)
    assert float(lossy["retransmits"]) > 3
    assert float(delayed["idle_rtt_ms"]) >= 30
    assert delayed["delay_method"] in ("netem", "wirefilter")
    ((round_trips,),) = query("SELECT json_extract(details, '$.round_trips_ms') FROM samples WHERE case_id = 2")
    assert min(json.loads(round_trips)) < 38


@pytest.mark.slow
def test_slow_motion_does_not_spare_tcp_its_waits(netns):
    """They hold this link to about 12 Mbit/s. At k = 4, delayed acknowledgements came too soon, and it carried 23."""
    (row,), _ = measured(netns, "cpu: pi4\nlink_rate: 30mbit\nlink_loss: 3%\nrepeats: 3", "--slow-motion", "4")
    assert (row["slow_motion"], rate(row) < 20) == ("1", True)


def test_a_slow_cpu_is_still_the_limit_behind_a_delay(quickest):
    (row,), _ = measured(quickest, "cpu: mt7621\nlink_delay: 10ms")
    assert (rate(row), row["bottleneck"]) == (pytest.approx(float(row["profile_mbit_s"]), rel=0.3), "device")


@pytest.mark.slow
def test_the_slowest_link_and_a_tiny_cpu(quickest):
    Path("tiny.yaml").write_text("like: pentium4\nhardware: {mhz: 20}")
    (link, tiny), _ = measured(
        quickest, "cpu: pi4\nlink_rate: 100kbit\nextra_cases: [{cpu: tiny.yaml, link_rate: default}]"
    )
    assert (rate(link), link["bottleneck"]) == (pytest.approx(0.09, rel=0.1), "link")
    assert rate(tiny) == pytest.approx(float(tiny["profile_mbit_s"]), rel=0.2)


@pytest.mark.slow
def test_both_ways_on_an_uneven_link_fill_the_cpu(quickest):
    (row,), _ = measured(quickest, "cpu: pi3b-plus\nlink_rate: 300mbit/10mbit\ndirection: both\nseconds: 1.5")
    assert float(row["send_mbit_s"]) < 10 < 45 < float(row["receive_mbit_s"])


def test_udp_flows_start_on_a_very_lossy_link(netns):
    """The loss begins once they have, and the link's delay must outlive that."""
    text = "cpu: host\ntraffic: udp\nstreams: 8\nlink_rate: 10mbit\nlink_loss: 30%\nlink_delay: 2ms"
    (row,), _ = measured(netns, text)
    assert float(row["loss_percent"]) > 20


@pytest.mark.slow
def test_long_datagrams_of_text_do_not_crash_iperf3_and_lose_little_to_their_fragments(netns):
    (row,), _ = measured(netns, "cpu: host\ntraffic: udp\ndatagram_bytes: 9000\npayload: text\nlink_rate: 50mbit")
    assert 35 < rate(row) < 45


def test_a_server_a_bond_and_loss_in_containers(docker):
    rows, _ = measured(
        docker,
        """
cpu: gx-412tc
extra_cases:
  - {tunnels: 8, layout: server}
  - {tunnels: 3, layout: bond, keying: static, cipher: AES-128-CBC, auth: SHA1}
  - {cpu: host, tunnels: 0, link_rate: 50mbit, link_loss: 3%}
""",
    )
    one, server, bond, lossy = rows
    assert rate(server) < 1.6 * rate(one)
    assert rate(bond) > rate(one)
    assert float(lossy["retransmits"]) > 3


def test_a_quotas_burst_of_udp_in_a_tcp_tunnel_draws_an_even_flows_acknowledgements(docker_weekly):
    with mock.patch.object(sampler, "sample_from", wraps=sampler.sample_from) as figures:
        measured(docker_weekly, "cpu: pi4\ntraffic: udp\nproto: tcp")
    (reading,) = figures.call_args.args
    segments, answers = (reading.span.volume("device", "wan", sent=sent).packets for sent in (True, False))
    assert answers / segments == pytest.approx(0.5, abs=0.05)
