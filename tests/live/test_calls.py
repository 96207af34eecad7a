"""Latency under load, and paths that lose fragments."""

import json

import pytest
from helpers import measured, rate, weaklink

LINE = "cpu: pi4\nlink_rate: 5mbit\n"


def test_tcp_fills_the_lines_queue_and_no_other(docker_weekly):
    (short, long), _ = measured(docker_weekly, f"{LINE}link_queue: [30ms, 200ms]\nseconds: 2")
    assert 10 < float(short["loaded_rtt_ms"]) < 50
    assert 100 < float(long["loaded_rtt_ms"]) < 250
    assert all(4 < rate(row) < 5 and row["call_jitter_ms"] and not row["tcp_window_bytes"] for row in (short, long))
    ranked = json.loads(weaklink("compare", "out", "--metric", "latency", "--json").stdout)["ranking"]
    assert [each["link_queue"] for each in ranked] == ["30ms", "200ms"]


def test_no_round_trip_is_given_behind_a_fixed_window(quickest):
    (row,), _ = measured(quickest, LINE)
    assert (bool(row["tcp_window_bytes"]), row["loaded_rtt_ms"]) == (True, "")


def test_shaping_runs_or_is_skipped_with_the_reason(quickest):
    rows, _ = measured(quickest, f"{LINE}link_queue: 300ms\nqueueing: [cake, fq_codel]", expect=(0, 3))
    for row in rows:
        assert (
            f"modprobe sch_{row['queueing']}" in row["note"]
            if row["status"] == "skipped"
            else float(row["loaded_rtt_ms"]) < 100
        )


def test_lost_fragments_read_as_broken_unless_packets_fit(quickest):
    text = "cpu: pi4\npath_mtu: 1400\nfragments: dropped\nmssfix: [default, 1372]"
    (broken, cured), _ = measured(quickest, text, expect=1)
    assert (broken["status"], broken["mbit_s"], broken["note"][:6]) == ("failed", "", "broken")
    assert rate(cured) > 0.6 * float(cured["profile_mbit_s"])


@pytest.mark.slow
def test_a_slow_cpu_fills_the_tunnels_own_queue(quickest):
    (usual, short), _ = measured(quickest, "cpu: mt7621\ncall: true\ntxqueuelen: [default, 10]\nseconds: 2")
    assert 130 < float(usual["loaded_rtt_ms"]) < 400  # 500 packets at 21 Mbit/s take 270 ms
    assert (usual["call_jitter_ms"], short["loaded_rtt_ms"]) == ("", "")
    assert "a call's figures are not given" in short["note"]
