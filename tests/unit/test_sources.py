"""Every setting is modelled or measured: a change of it moves the prediction, or the twin does not follow it."""

import itertools
from dataclasses import replace

import pytest
from helpers import scenario, stored_run, weaklink

from weaklink.cpu.predict import predict
from weaklink.cpu.ranges import real_box_gain
from weaklink.scenario.case import MEASURED, SETTINGS, having, source_of

# For each setting: values to try, and what gives them effect. Those with a fixed choice are tried with all of it.
TRIED = {
    "cpu": ("pi4, gx-412tc", ""),
    "peer_cpu": ("host, pi3b-plus", ""),
    "cipher": ("AES-128-GCM, AES-256-GCM, AES-256-CBC, none", ""),
    "auth": ("SHA1, SHA512, none", "cipher: AES-128-CBC"),
    "compression": (None, "payload: text"),
    "payload": ("random, text, zero", "compression: lzo"),
    "keying": (None, "cipher: AES-128-CBC"),
    "tunnels": ("1, 2", ""),
    "client_ciphers": ("AES-128-GCM, 'AES-128-GCM:BF-CBC'", "layout: server\ntunnels: 2"),
    "traffic": ("tcp, udp", ""),
    "streams": ("1, 8", ""),
    "datagram_bytes": ("100, 1000", "traffic: udp"),
    "link_rate": ("10mbit, 1gbit", ""),
    "link_delay": ("0ms, 9ms", ""),
    "link_jitter": ("0ms, 2ms", "link_delay: 9ms"),
    "link_queue": ("20ms, 200ms", ""),
    "servers": ("1, 2", "layout: server\ntunnels: 2\ntraffic: udp"),
    "link_loss": ("0%, 1%", ""),
    **dict.fromkeys(("pinned", "fast_io", "call"), ("true, false", "")),
    **dict.fromkeys(("tun_mtu", "mssfix", "fragment", "path_mtu", "txqueuelen"), ("900, 1400", "")),
    **dict.fromkeys(("sndbuf", "rcvbuf"), ("4096, 65536", "")),
}


@pytest.mark.parametrize("cpu", ["pi4", "opteron-2386"])
@pytest.mark.parametrize("name", SETTINGS)
def test_no_change_goes_unseen_and_each_is_named_rightly(name, cpu):
    values, lines = TRIED.get(name, (None, ""))
    values = values or ", ".join(SETTINGS[name].schema["enum"])
    cases = scenario(f"{name}: [{values}]\n{lines}\n" + f"cpu: {cpu}" * (name != "cpu")).cases
    assert len(cases) > 1
    for pair in itertools.combinations(cases, 2):
        first, second = map(predict, pair)
        if source_of(name, pair) == "measured":
            assert first.stock == second.stock
        else:
            assert first.bits_s != pytest.approx(second.bits_s, rel=1e-4)


def test_the_twin_is_stock_in_all_that_is_measured():
    lines = "role: endpoint\ncipher: BF-CBC\ntunnels: 3\nproto: tcp\ndev: tap\ntun_mtu: 900\nlink_loss: 1%\nstreams: 4"
    tuned, plain = (predict(scenario(f"cpu: pi4\n{text}").cases[0]) for text in (lines, ""))
    assert (tuned.stock.role, tuned.stock.cipher, tuned.is_stock, plain.is_stock) == ("endpoint", "BF-CBC", False, True)
    assert [name for name in having(MEASURED) if getattr(tuned.stock, name) != getattr(plain.case, name)] == []


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("cpu: pentium4\ncipher: BF-CBC", {"keying": "static"}),  # as its figures were taken
        ("cpu: pentium4\ncipher: AES-128-GCM", {"keying": "tls"}),
        ("cpu: pi4\ncipher: BF-CBC\nkeying: static\ndirection: receive", {"keying": "tls", "direction": "send"}),
        ("cpu: pi5\npeer_cpu: pentium4", {"direction": "receive"}),  # the slower one sends
        ("cpu: pi4\npeer_cpu: same\ndirection: receive", {"direction": "receive"}),  # the mirror image of sending
        ("cpu: pi4\nlayout: server\ntunnels: 20", {"layout": "server", "tunnels": 20}),
    ],
)
def test_the_twin_is_what_the_profiles_figure_stands_for(lines, expected):
    stock = predict(scenario(lines).cases[0]).stock
    assert stock == replace(stock, **expected)


@pytest.mark.parametrize(
    "change",
    ["fast_io=true", "tun_mtu=900", "proto=tcp", "tunnels=2", "keying=tls", "compression=stub", "link_loss=1%"],
)
def test_fitted_does_not_survive_what_no_figure_covers(change):
    text = "cpu: pentium4\npeer_cpu: same\nrole: endpoint\nkeying: static\ncipher: BF-CBC\nauth: SHA1"
    assert [predict(scenario(text, *each).cases[0]).evidence.level for each in ([], [change])] == ["fitted", "derived"]


def test_results_say_where_each_difference_comes_from():
    run = stored_run("run", "cpu: pi4\ncipher: [AES-128-GCM, AES-256-GCM]\nfast_io: [false, true]", lambda _: [99, 101])
    for command in (["report", run], ["compare", run]):
        said = weaklink(*command).stdout
        assert "the CPU profile's: cipher." in said
        assert "Measured in the lab: fast_io." in said.replace("\\", "")
    assert source_of("cipher", scenario("cpu: host\ncipher: [AES-128-GCM, AES-256-GCM]").cases) == "measured"


def test_a_measured_gain_may_be_nothing_on_a_real_box():
    low, high = real_box_gain(1.39, 1.45)
    assert low < 79 / 80 < 61 / 56 < high
