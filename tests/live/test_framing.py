"""Holds weaklink's rule for packet sizes against what real tunnels do."""

import json
import random

import pytest
from helpers import measured, query

from weaklink.scenario import framing
from weaklink.scenario.case import Case
from weaklink.scenario.feasibility import why_impossible

CHOICES = {
    "keying": ["tls", "tls", "static"],
    "cipher": ["AES-256-GCM", "CHACHA20-POLY1305", "AES-128-CBC", "BF-CBC", "AES-128-OFB", "none"],
    "auth": ["SHA1", "SHA512", "none"],
    "compression": ["none", "none", "lzo", "lz4-v2", "stub"],
    "proto": ["udp", "udp", "tcp"],
    "dev": ["tun", "tap"],
    "tun_mtu": ["default", "default", 1500, 1300, 6000],
    "mssfix": ["default", "default", 0, 1400, "1400 mtu", "1200 fixed"],
    "fragment": ["default", "default", 1300, "1300 mtu"],
}
TIMESTAMPS_BYTES = 12


@pytest.mark.parametrize("draws", [12, pytest.param(100, marks=pytest.mark.slow)])
def test_segments_are_as_large_as_openvpn_makes_them(quickest, draws):
    chance = random.Random(draws)
    drawn = [{name: chance.choice(values) for name, values in CHOICES.items()} for _ in range(draws)]
    drawn = [each for each in drawn if not why_impossible(Case.from_settings({"cpu": "host", **each}))]
    rows, _ = measured(quickest, f"cpu: host\nlink_rate: 100mbit\nseconds: 0.2\nextra_cases: {json.dumps(drawn)}")
    seen = query(
        "SELECT json_extract(iperf3, '$[0].sender.start.tcp_mss_default') FROM samples WHERE kept ORDER BY case_id"
    )
    cases = [Case.from_settings({name: value or None for name, value in row.items()}) for row in rows]
    expected = [framing.tcp_packet_bytes(case) - framing.TCP_AND_IP_BYTES - TIMESTAMPS_BYTES for case in cases]
    named = [[row[name] for name in CHOICES] for row in rows]
    assert [(each, size, mss) for each, size, (mss,) in zip(named, expected, seen, strict=True) if size != mss] == []
