import json
import shlex
import subprocess
import sys

import pytest

from weaklink.cpu.predict import predict
from weaklink.emulation.layout import NETWORK_HOSTS
from weaklink.lab.backend import SYSCTLS
from weaklink.measure.sampler import open_samplers
from weaklink.scenario.case import Case
from weaklink.tools.kernel import Quota


@pytest.fixture
def lab(both):
    with open_samplers(both, [predict(Case("pi4", tunnels=2).normalised())]) as (sampler,):
        yield sampler.lab()


def test_the_lab_is_closed_and_set_up_alike(lab):
    for name, slot in lab.slots.items():
        assert "default" not in slot.run("ip route show table all")
        for key, value in SYSCTLS.items() if name in NETWORK_HOSTS else ():
            assert slot.run(f"cat /proc/sys/{key.replace('.', '/')}").split() == value.split()
    listing = ["docker", "ps", "--quiet", f"--filter=label=weaklink.run={lab.spec.run}"]
    for container in subprocess.check_output(listing, text=True).split() if lab.backend.name == "docker" else ():
        config = json.loads(subprocess.check_output(["docker", "inspect", container]))[0]["HostConfig"]
        assert not config["Privileged"]
        assert config["NetworkMode"].split(":")[0] in ("none", "container")
        assert config["PidMode"] != "host"


def test_counters_are_read_again_after_a_pause(lab, monkeypatch):
    run, pauses = lab.hub.run, ["sleep 0.5; "]
    monkeypatch.setattr(
        lab.hub, "run", lambda script: run(script.replace("grep", (pauses.pop() if pauses else "") + "grep", 1))
    )
    assert lab.snapshot().took_seconds < 0.5
    assert not pauses


def test_each_emulated_core_has_a_quota_of_its_own(lab):
    with lab.limits({"device-core-1": Quota(2000, 40000)}):
        with lab.limits({"device-core-0": Quota(3000, 25000)}):
            assert lab.snapshot().cpu["device-core-0"].quota == Quota(3000, 25000)
        quotas = {slot: counters.quota for slot, counters in lab.snapshot().cpu.items() if counters.quota}
    assert quotas == {"device-core-1": Quota(2000, 40000)}


FRAGMENTS_FAR_APART = """
import socket, struct
listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
listener.bind(("127.0.0.1", 0))
listener.settimeout(2)
raw, here = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_RAW), socket.inet_aton("127.0.0.1")
def send(datagram, place, data):
    raw.sendto(struct.pack("!BBHHHBBH", 0x45, 0, 0, datagram, place, 64, 17, 0) + 2 * here + data, ("127.0.0.1", 0))
for datagram in range(1, 1001):
    send(datagram, 0x2000, struct.pack("!HHHH", 9, listener.getsockname()[1], 14, 0))  # more fragments follow
send(1, 1, b"joined")
print(listener.recv(100).decode())
"""


def test_a_datagram_is_joined_though_a_bonds_queues_put_its_fragments_far_apart(netns):
    """By default, Linux gives up once 64 others came between them. A bond that carried 56 Mbit/s then gave 8."""
    with open_samplers(netns, [predict(Case("pi4").normalised())]) as (sampler,):
        slot, sender = sampler.lab().slots["peer-lan"], shlex.join([sys.executable, "-c", FRAGMENTS_FAR_APART])
        printed = slot.run(f"ip link set lo up && {sender} && ip link set lo down")
    assert printed.strip() == "joined"
