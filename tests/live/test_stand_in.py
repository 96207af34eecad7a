"""Holds the stand-in, which the unit tests trust, to real labs. Bounds are wide: accuracy is for `make validate`."""

import json
from pathlib import Path

import pytest
from helpers import measured, query, rate, weaklink
from stand_in import StandIn

CASES = """
cpu: gx-412tc
extra_cases:
  - {cpu: pi3b-plus, cipher: chacha20-poly1305}
  - {proto: tcp}
  - {tunnels: 4}
  - {traffic: udp, datagram_bytes: 500}
  - {cpu: pi5, peer_cpu: pentium4}
  - {link_rate: 20mbit}
  - {cpu: host, traffic: ping}
"""


def filled(row):
    """The host decides whether a figure comes from under the quotas, and whether a round trip outlasts a pause."""
    by_chance = ("note", "longest_stall_ms", "loaded_rtt")
    return {column for column, value in row.items() if value and not column.startswith(by_chance)}


def test_it_says_what_a_real_lab_says(both):
    made_up, _ = measured(StandIn(), CASES)
    rows, done = measured(both, CASES)
    for real, expected in zip(rows, made_up, strict=True):
        assert (real["status"], real["evidence"], filled(real)) == ("ok", expected["evidence"], filled(expected))
        assert real["bottleneck"] in (expected["bottleneck"], "host")
    for real, expected in zip(rows[:-1], made_up, strict=False):
        assert rate(real) == pytest.approx(rate(expected), rel=0.3)
        bounds = ["hardware_mbit_s_low", "mbit_s_low", "mbit_s", "mbit_s_high", "hardware_mbit_s_high"]
        assert sorted(bounds, key=lambda name: float(real[name])) == bounds
    assert float(rows[0]["device_throttled_percent"]) > 30
    assert float(rows[5]["peer_throttled_percent"]) > 30

    ((on_the_link, reports),) = query(
        "SELECT mbit_s / (link_mbit_s * link_percent / 100), iperf3 FROM samples WHERE kept AND case_id = 1"
    )
    # The kernel's count of bytes on the link and iperf3's of payload are two witnesses. Framing takes 9%.
    assert 0.8 < on_the_link < 1
    start = json.loads(reports)[0]["receiver"]["start"]
    assert (start["test_start"]["protocol"], start["sock_bufsize"]) == ("TCP", 2 * 65535)
    assert "system_info" not in start  # it names the host
    assert "CHACHA20-POLY1305" in done.stdout
    assert weaklink("report", "out", "--format", "csv").stdout == Path("out/summary.csv").read_text()
    assert not any(b"PRIVATE KEY" in path.read_bytes() for path in Path("out").iterdir())
