"""Parsers, on output stored from OpenVPN 2.6.14 and 2.7.10, and iperf3 3.12."""

import json
import random
import zlib
from dataclasses import replace

import pytest
from helpers import FIXTURES

from weaklink.cpu.payload import built_in_payload, file_payload
from weaklink.errors import HostError, RetryableError, SampleError, Unsupported
from weaklink.scenario.case import Case
from weaklink.tools import clock, iperf3, kernel, openvpn, ping
from weaklink.tools.host_facts import Tools
from weaklink.tools.kernel import Quota

CASE = Case("host", cipher="AES-128-CBC", auth="SHA1", keying="static", compression="lzo", tun_mtu=1400).normalised()
LOG = (FIXTURES / "tools" / "openvpn.log").read_text()


def verify(log, case):
    return openvpn.verify_log(log, case, openvpn.End(True, 0, case.ciphers, "10.0.0.1", 1))


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"cipher": "AES-256-CBC"}, "ran the cipher AES-128-CBC, not AES-256-CBC"),
        ({"auth": "none"}, "ran the digest SHA1, not none"),
        ({"compression": "lzo-adaptive"}, "did not run with compression lzo-adaptive"),
        ({"tun_mtu": 1500}, "tun_mtu 1400, not 1500"),
        ({"fast_io": True}, "ignores fast-io"),
    ],
)
def test_a_log_must_show_what_was_asked_for(asked, message):
    verify(LOG, CASE)
    with pytest.raises(SampleError, match=message):
        verify(LOG, replace(CASE, **asked))


def test_a_small_build_passes_the_checks_that_it_meets():
    log, case = (FIXTURES / "tools" / "openvpn-small.log").read_text(), replace(CASE, mssfix="1300 mtu", fast_io=True)
    assert verify(log, case) == []
    for wrong in ({"compression": "lz4"}, {"compression": "none"}, {"tun_mtu": 1500}, {"cipher": "AES-256-CBC"}):
        with pytest.raises(SampleError):
            verify(log, replace(case, **wrong))


@pytest.mark.parametrize(("name", "limit"), [("rcvbuf", "rmem_max"), ("sndbuf", "wmem_max")])
def test_a_buffer_that_the_host_capped_is_not_measured(name, limit):
    log = (FIXTURES / "tools" / "openvpn-small.log").read_text()
    verify(log, replace(CASE, **{name: 106496}))
    with pytest.raises(Unsupported, match=f"holds {name} to 106496.*{limit}=524288"):
        verify(log, replace(CASE, **{name: 524288}))


def test_one_command_lifts_the_caps_on_both_buffers():
    log = (FIXTURES / "tools" / "openvpn-small.log").read_text()
    with pytest.raises(Unsupported, match=r"sysctl -w net.core.rmem_max=524288 net.core.wmem_max=262144$"):
        verify(log, replace(CASE, rcvbuf=524288, sndbuf=262144))


def test_offload_and_a_build_that_never_compresses_fail():
    with pytest.raises(SampleError, match="offload"):
        verify(f"{LOG}DCO device vpn0 opened\n", CASE)
    with pytest.raises(SampleError, match="does not compress"):
        verify(LOG.replace("for sending and receiving", "for receiving"), CASE)


def test_versions():
    assert openvpn.parse_version(LOG) == Tools("2.6.14", "OpenSSL 3.0.22", has_offload=True)
    assert openvpn.parse_version(LOG.replace(" [DCO]", "")).has_offload is False
    with pytest.raises(HostError, match="too old"):
        openvpn.parse_version(LOG.replace("2.6.14", "2.5.9"))


def test_iperf3s_last_intervals():
    report = iperf3.parse_report((FIXTURES / "tools" / "iperf3-receiver.json").read_text())  # of an 8 Mbit/s flow
    assert iperf3.last_window(report, 1).bits_s == pytest.approx(8e6, rel=0.02)
    with pytest.raises(SampleError, match="ran for"):
        iperf3.last_window(report, 5)


def test_the_wait_to_end_is_no_part_of_the_rate():
    intervals = [{"start": n / 10, "end": (n + 1) / 10, "seconds": 0.1, "bytes": 1000} for n in range(25)]
    intervals.append({"start": 2.5, "end": 2.9, "seconds": 0.4, "bytes": 0})
    window = iperf3.last_window({"intervals": [{"sum": each} for each in intervals]}, 2, ended_late=True)
    assert (window.seconds, window.bits_s) == pytest.approx((2, 80_000))


def test_a_half_written_interval_is_left_out():
    report = json.loads((FIXTURES / "tools" / "iperf3-receiver.json").read_text())
    report["intervals"] += [{"streams": []}, {"sum": {"start": 2}}]
    assert iperf3.last_window(iperf3.parse_report(json.dumps(report)), 1).bits_s == pytest.approx(8e6, rel=0.02)


def test_iperf3s_failures():
    with pytest.raises(SampleError, match="unable to connect"):
        iperf3.parse_report((FIXTURES / "tools" / "iperf3-refused.json").read_text())
    with pytest.raises(RetryableError):
        iperf3.parse_report('{"start": {')


def test_both_cgroup_versions_read_alike():
    stat = "nr_periods 40\nnr_throttled 30"
    v1 = {
        "a/cpu.stat": stat,
        "a/cpu.cfs_quota_us": "5000",
        "a/cpu.cfs_period_us": "25000",
        "b/cpuacct.usage": "2000000000",
    }
    v2 = {"a/cpu.stat": f"usage_usec 2000000\n{stat}", "a/cpu.max": "5000 25000"}
    assert kernel.cpu_counters(v1) == kernel.cpu_counters(v2) == kernel.CpuCounters(2, 40, 30, Quota(5000, 25000))
    assert kernel.cpu_counters(v2 | {"a/cpu.max": "max 100000"}).quota is None


def test_openvpn_2_7():
    log, case = (FIXTURES / "tools" / "openvpn-2.7.log").read_text(), Case("host").normalised()
    assert verify(log, case) == []
    assert verify(log, replace(case, fast_io=True)) == ["OpenVPN ignores fast-io from 2.7 on"]
    with pytest.raises(SampleError, match="ran the cipher AES-256-GCM, not AES-128-GCM"):
        verify(log, replace(case, cipher="AES-128-GCM"))
    with pytest.raises(Unsupported, match="never compresses"):
        verify(log, replace(case, compression="lzo"))


def udp_commands(version, **more):
    flow = iperf3.Flow(iperf3.parse_version(version), "sender", "receiver", 1, 1, 9, 0.1, 500, 1e6, **more)
    return [" ".join(iperf3.arguments(flow, role)) for role in ("server", "client")]


def test_only_an_old_iperf3_is_given_a_burst():
    assert udp_commands("3.12")[1].endswith("-b 1000000/16")
    assert udp_commands("3.18")[1].endswith("-b 1000000")


@pytest.mark.parametrize("version", ["3.9", "3.13", "3.14", "3.17.1+"])
def test_only_the_sender_is_given_the_payload_file(version):
    commands = udp_commands(version, payload_file="words")
    assert ["-B sender" in each for each in commands] == ["-F words" in each for each in commands]
    assert ("-F" in commands[0]) == ("-R" in commands[1]) == (version in ("3.14", "3.17.1+"))


def test_from_3_20_iperf3_is_given_no_file_for_udp():
    asked = [("3.19.1", "udp"), ("3.20", "udp"), ("3.20", "tcp")]
    assert [iperf3.reads_payload_files(iperf3.parse_version(each), kind) for each, kind in asked] == [True, False, True]


@pytest.mark.parametrize("size", [200, 1200, 3000])
def test_its_one_datagram_compresses_as_the_whole_payload_does(size, tmp_path):
    (path := tmp_path / "mixed").write_bytes(bytes(2**18) + random.Random(0).randbytes(2**18))
    assert len(zlib.compress(datagram := file_payload(path).datagram(size))) == pytest.approx(size / 2, rel=0.35)
    assert (len(datagram), built_in_payload("zero").datagram(size)) == (size, bytes(size))


def test_pings_that_got_no_answer_count_as_sent():
    said = "180 bytes from 10.2.0.2: icmp_seq=1 ttl=62 time=0.41 ms\nno answer yet for icmp_seq=2\n"
    assert (ping.answers(said), ping.count_sent(said)) == ([(1, 0.41)], 2)


@pytest.mark.parametrize(("wall", "seconds"), [(1002.0041, 2.0041), (1001.0041, 2), (998, 2), (4602, 2)])
def test_setting_the_wall_clock_does_not_move_the_labs(wall, seconds):
    first, last = clock.instants(f"clock 50.10 1000.0\nother output\nclock 52.10 {wall}\n")
    assert last - first == pytest.approx(seconds)
