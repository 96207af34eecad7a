"""Run by run.sh inside QEMU, where everything works but nothing can be timed."""

import json
import time
from pathlib import Path

import pytest
from helpers import measured, rate

CASES = """
cpu: host
keying: static
cipher: AES-128-CBC
link_rate: 2mbit
seconds: 2
extra_cases:
  - {cpu: slow.yaml, link_rate: default}
  - {link_delay: 40ms, traffic: ping}
  - {link_loss: 5%, traffic: udp, tunnels: 0}
  - {layout: bond, tunnels: 2}
  - {link_delay: 40ms, proto: tcp, sndbuf: [default, 4096]}
"""


@pytest.mark.parametrize("backend", ["netns", "docker"])
def test_cgroup_v2_netem_and_bonding(backend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    deadline = time.monotonic() + 300
    while not Path("/run/imported").exists():
        assert time.monotonic() < deadline, Path("/var/log/docker.log").read_text()
        time.sleep(1)
    Path("slow.yaml").write_text("like: {cpu: pentium4, speed: 0.03}\n")
    (plain, limited, delayed, lossy, bond, long_link, small_buffer), done = measured(backend, CASES, "--json")
    assert json.loads(done.stdout)["host"]["cgroups"] == "v2"
    assert 1 < rate(plain) < 2.2
    assert float(limited["device_throttled_percent"]) > 30
    assert rate(limited) == pytest.approx(float(limited["profile_mbit_s"]), rel=0.5)
    assert 80 <= float(delayed["idle_rtt_ms"]) < 160
    assert rate(small_buffer) < 1 < rate(long_link)
    assert float(lossy["loss_percent"]) > 2
    assert b'"impairment":"netem"' in Path("out/run.sqlite").read_bytes()
    assert (bond["bond_method"], bond["status"]) == ("kernel", "ok")
    assert not list(Path("/sys/fs/cgroup").glob("weaklink-*"))
