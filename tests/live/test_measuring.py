"""Real tunnels on both backends. Bounds are wide: accuracy is for `make validate` and `make bench`."""

import json
from pathlib import Path

import pytest
from helpers import ROOT, image_with_option, measured, query, rate, summary, weaklink

from weaklink.lab import commands
from weaklink.lab.choice import BackendChoice
from weaklink.lab.running import Lab
from weaklink.measure.real_labs import RealLabs


def test_every_setting_of_one_tunnel(docker_weekly):
    rows, _ = measured(
        docker_weekly,
        """
cpu: host
link_rate: 40mbit
seconds: 0.3
extra_cases:
  - {role: [router, endpoint], dev: [tun, tap], direction: receive}
  - {keying: [tls, static], cipher: [none, BF-CBC], auth: [none, whirlpool]}
  - {proto: tcp, streams: 2, sndbuf: 65536, rcvbuf: 65536}
  - {tun_mtu: 4000, fragment: 1200, mssfix: 0, fast_io: true, txqueuelen: 900, path_mtu: 1400}
  - {compression: [stub, lzo-adaptive, lz4-v2]}
""",
    )
    assert len(rows) == 18
    assert {(row["status"], row["evidence"], row["hardware_mbit_s_low"]) for row in rows} == {("ok", "", "")}
    assert all(20 < rate(row) < 42 for row in rows), [rate(row) for row in rows]
    assert rows[0]["bottleneck"] == "link"


def test_compression_shrinks_what_can_be_shrunk(docker_weekly):
    Path("words.txt").write_text("a line that repeats\n" * 50)
    rows, _ = measured(
        docker_weekly, "cpu: host\nlink_rate: 10mbit\ncompression: [lzo, lz4]\npayload: [random, text, zero, words.txt]"
    )
    for random, text, zero, file in (rows[:4], rows[4:]):
        assert float(random["wire_ratio"]) > 0.9 > float(text["wire_ratio"]) > 0.3 > float(zero["wire_ratio"])
        assert min(rate(zero), rate(file)) > 2 * rate(random)
    assert Path("words.txt").read_text() == "a line that repeats\n" * 50


def test_an_uneven_link(netns):
    text = "cpu: host\nlink_rate: 40mbit/10mbit\ndirection: [send, receive]\n"
    (send, receive, both), _ = measured(netns, text + "extra_cases: [{direction: both, traffic: udp}]")
    assert rate(send) < 11 < 20 < rate(receive)
    assert rate(both) == pytest.approx(float(both["send_mbit_s"]) + float(both["receive_mbit_s"]), rel=1e-4)


def test_jobs_run_side_by_side(docker_weekly):
    rows, _ = measured(docker_weekly, "cpu: [atom-c2758, gx-412tc, host]\nrepeats: 2\nseconds: 0.3", "--jobs", "2")
    assert [row["samples"] for row in rows] == ["2"] * 3
    assert rate(rows[0]) > rate(rows[1])


def test_tcp_resends_nothing_for_a_quotas_pauses(docker_weekly):
    measured(docker_weekly, "cpu: gx-412tc\ndirection: [send, receive]")
    senders = [json.loads(flows)[0]["sender"] for (flows,) in query("SELECT iperf3 FROM samples WHERE kept")]
    assert [sum(each["sum"]["retransmits"] for each in sender["intervals"]) for sender in senders] == [0, 0]


@pytest.mark.parametrize(
    ("command", "note"),
    [
        ('exec openvpn "$@" --data-ciphers AES-128-GCM', "ran the cipher AES-128-GCM, not AES-256-GCM"),
        ('exec openvpn "$@" --compress stub', "did not run with compression none"),
        ('unset OPENSSL_ia32cap OPENSSL_armcap; exec openvpn "$@"', "without its instruction-set mask"),
        ('exec openvpn "$@" --no-such-option', "ended early: Options error"),
    ],
)
def test_a_build_that_runs_something_else_fails_the_case(netns, command, note):
    build = Path("build.sh")
    build.write_text(f'#!/bin/sh\n[ "$1" != --version ] || exec openvpn --version\n{command}\n')
    build.chmod(0o755)
    (row,), _ = measured(netns, "cpu: pi4", "--openvpn", "./build.sh", expect=1)
    assert (row["status"], row["mbit_s"]) == ("failed", "")
    assert note in row["note"]


def test_a_build_on_which_the_mask_has_no_effect_is_skipped(netns):
    """Its tunnels have the mask in their environment, as those of a build with mbed TLS do."""
    build = Path("build.sh")
    build.write_text(
        '#!/bin/sh\n[ "$1" != --test-crypto ] || unset OPENSSL_ia32cap OPENSSL_armcap\nexec openvpn "$@"\n'
    )
    build.chmod(0o755)
    (lacking, having), _ = measured(netns, "cpu: [pi4, gx-412tc]", "--openvpn", "./build.sh", expect=3)
    assert (lacking["status"], lacking["mbit_s"], having["status"]) == ("skipped", "", "ok")
    assert "ignores the mask" in lacking["note"]


def test_an_image_is_what_runs(docker):
    with image_with_option("--data-ciphers AES-128-GCM") as image:
        rows, _ = measured(docker, "cpu: pi4\ncipher: [AES-128-GCM, AES-256-GCM]", "--image", image, expect=1)
    assert [row["status"] for row in rows] == ["ok", "failed"]


@pytest.mark.slow
def test_an_engine_that_rounds_quotas(docker, monkeypatch):
    monkeypatch.setattr(commands, "SEARCH_PATH", f"{ROOT / 'benchmarks' / 'rounding'}:{commands.SEARCH_PATH}")
    # Beside its peer, it needs about 3% of a core on any host, well above the least quota.
    Path("slow.yaml").write_text("like: {cpu: pentium4, speed: 0.15}")
    (both_ends, slow, link), _ = measured(
        RealLabs(BackendChoice("docker")),
        "cpu: pi3b-plus\npeer_cpu: pi5\nseconds: 2\nextra_cases: [{cpu: slow.yaml}, {link_rate: 10mbit}]",
    )
    for row in both_ends, slow:
        assert rate(row) == pytest.approx(float(row["profile_mbit_s"]), rel=0.3)
    assert 8 < rate(link) < 10
    quotas = [
        quota for (details,) in query("SELECT details FROM samples") for quota in json.loads(details)["quotas"].values()
    ]
    assert {100 * quota["quota_us"] % quota["period_us"] for quota in quotas} == {0}
    weaklink("crypto", "--cpu", "pi3b-plus", "--algorithm", "AES-256-GCM", "--bytes", "1500", "--out", "timed")
    speed, rule = summary("timed")
    assert (speed["status"], rule["status"]) == ("ok", "ok")


def test_doctor(docker_weekly):
    findings = {
        each["capability"]: each
        for each in json.loads(
            weaklink("doctor", "--backend", docker_weekly.backend.name, "--json", labs=docker_weekly).stdout
        )
    }
    assert all(each["works"] for each in findings.values()), findings
    assert findings["link_delay"]["detail"] in ("by netem", "by wirefilter")


def test_no_lane_pays_for_ping_itself(quickest, monkeypatch):
    """The twin of an endpoint once did. With 8 clients and short samples, the case then read 350 Mbit/s for 190."""
    launch, launched = Lab.launch, []
    monkeypatch.setattr(Lab, "launch", lambda lab, launches: launch(lab, launched.extend(launches) or launches))
    measured(quickest, "cpu: pi4\nrole: [router, endpoint]")
    assert {each.slot for each in launched if "ping" in each.name} == {"device", "device-lan", "twin-device-lan"}
