"""The search of `advise`, on the stand-in."""

import json
from pathlib import Path

import pytest
from helpers import summary, weaklink
from stand_in import Attempt, StandIn, noisy

from weaklink.errors import BrokenPath, SampleError

pytestmark = pytest.mark.usefixtures("no_charts")
SERVER = "server 10.8.0.0 255.255.255.0\ndev tun\n"


def advice(labs, *arguments, expect=0):
    return json.loads(weaklink("advise", "--json", "--out", "out", *arguments, labs=labs, expect=expect).stdout)


def advised(labs, config, cpu, *arguments):
    Path("old.conf").write_text(config)
    found = advice(labs, "--config", "old.conf", "--cpu", cpu, *arguments)
    return found, {entry["change"]: entry for entry in found["changes"] if entry["advised"]}


def test_an_old_config_gets_safe_and_faster():
    config = "dev tun\nsecret hunter2.key\ncipher DES-EDE3-CBC\ncomp-lzo\nallow-compression yes\nfast-io\n"
    found, changes = advised(StandIn(noisy(0.01)), config, "pentium4")
    assert list(changes) == ["cipher CHACHA20-POLY1305", "compression off"]
    assert "old.conf:4: remove `comp-lzo`" in changes["compression off"]["edits"]
    assert found["combined"][0]["mbit_s"] > 1.3 * found["current"]["mbit_s"]
    assert not any(b"hunter2" in path.read_bytes() for path in Path("out").iterdir())


@pytest.mark.parametrize(("gain", "spread", "is_advised"), [(1.2, 0.02, True), (1, 0.02, False), (1, 0.08, False)])
def test_a_change_is_advised_only_if_it_beats_the_noise(gain, spread, is_advised):
    labs = StandIn(noisy(spread), lambda case, _: 1 / gain if case.fast_io else 1)
    _, changes = advised(labs, SERVER + "data-ciphers CHACHA20-POLY1305\n", "pentium4")
    assert [entry["kind"] for entry in changes.values()] == (["fast_io"] if is_advised else [])


def test_a_large_gain_is_sampled_until_it_is_decided():
    """Even with noisy samples that are so slow that the usual time is up after the first."""
    labs = StandIn(noisy(0.25), lambda case, _: 1 / 1.53 if case.fast_io else 1)
    _, changes = advised(labs, SERVER + "data-ciphers CHACHA20-POLY1305\n", "pentium4", "--set", "seconds=20")
    assert "fast-io" in changes


def test_slow_samples_cut_the_search_short():
    config, brief, slow = SERVER + "cipher AES-256-CBC\n", StandIn(noisy(0.05)), StandIn(noisy(0.05))
    advised(brief, config, "pi3b-plus")
    weaklink("advise", "--config", "old.conf", "--cpu", "pi3b-plus", "--set", "seconds=20", labs=slow)
    tried = [{plan.case.cipher_and_digest for plan in labs.plans} for labs in (brief, slow)]
    assert tried[0] == tried[1]
    assert len(slow.plans) < len(brief.plans) / 1.5


def test_a_full_link_gets_advice_on_latency_and_no_cipher_is_tried():
    line = ["--set", "link_rate=3mbit", "--set", "link_queue=200ms"]
    found, changes = advised(StandIn(), "dev tun\nsecret a.key\ncipher BF-CBC\n", "pi4", *line)
    assert {row["cipher"] for row in summary("out")} == {"BF-CBC"}
    shaping, cipher = changes.values()
    assert (shaping["aim"], cipher["change"]) == ("latency", "cipher CHACHA20-POLY1305")
    assert shaping["loaded_rtt_ms"] < found["call"]["loaded_rtt_ms"] / 2


@pytest.mark.parametrize(
    ("error", "is_cured"), [(BrokenPath("packets are lost"), True), (SampleError("broken"), False)]
)
def test_only_a_broken_path_is_cured_by_smaller_packets(error, is_cured):
    labs = StandIn(lambda plan, _: Attempt(error if plan.case.mssfix > 1372 else None))
    Path("a.conf").write_text(SERVER + "mssfix 1450 # hunter2\n")
    options = ["--config", "a.conf", "--cpu", "pi4", "--set", "path_mtu=1400", "--set", "fragments=dropped"]
    if not is_cured:
        assert "could not be measured" in weaklink("advise", *options, labs=labs, expect=1).stderr
        return
    found = advice(labs, *options, "--write", "b.conf")
    assert found["diff"][-2:] == ["-mssfix …", "+mssfix 1372"]
    assert found["dco"]["diff"][-1] == "+topology subnet"
    assert "mssfix 1372" in Path("b.conf").read_text()


def test_one_server_comes_first_and_several_get_all_the_clients():
    found = advice(StandIn(), "--need", "130/20", "--clients", "5", "--cpu", "mt7621,apu2,c3558")
    assert [(each["cpu"], each["verdict"] != "no", each["processes"], each["direction"]) for each in found["cpus"]] == [
        ("atom-c3558", True, 1, "receive"),
        ("gx-412tc", False, 1, "receive"),
        ("mt7621", False, 1, "receive"),
    ]
    (several,) = found["several_processes"]
    assert (several["cpu"], several["tunnels"], several["processes"], several["measured"]) == ("gx-412tc", 5, 3, True)
    assert several["mbit_s"] > 1.5 * found["cpus"][1]["mbit_s"]
    assert "<h1>Which box runs OpenVPN at 130 Mbit/s down and 20 up for 5" in Path("out/report.html").read_text()


def test_a_buyer_is_told_which_boxes_have_a_cpu():
    found = advice(StandIn(), "--need", "20", "--cpu", "mt7986,pi2")
    assert {each["cpu"]: each["found_in"] for each in found["cpus"]} == {
        "mt7986": "GL.iNet Flint 2, Banana Pi R3",
        "pi2": "",
    }
    assert "<td>GL.iNet Flint 2, Banana Pi R3<" in Path("out/report.html").read_text()
