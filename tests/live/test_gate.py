import json
from pathlib import Path

from helpers import measured, weaklink

CASE = "cpu: gx-412tc\nseconds: 0.6\n"


def gate(backend, base, candidate, *arguments, expect):
    Path("new.yaml").write_text(candidate)
    if base != "out":
        Path("old.yaml").write_text(base)
    old = base if base == "out" else "old.yaml"
    return json.loads(
        weaklink("gate", old, "new.yaml", "--backend", backend, "--json", *arguments, expect=expect).stdout
    )


def test_a_slower_setting_is_a_regression(backend):
    result = gate(backend, CASE, CASE + "tun_mtu: 600", expect=1)
    (case,) = result["cases"]
    assert (case["verdict"], result["changes"]) == ("regression", ["tun_mtu: default → 600"])
    assert case["ratio_low"] < case["ratio"] < case["ratio_high"] < 0.95
    assert "Regression: slower" in Path(result["folder"], "report.html").read_text()


def test_a_missing_case_fails_though_the_rest_pass(netns):
    result = gate(netns, CASE + "proto: [udp, tcp]", CASE + "proto: [udp]", "--threshold", "30", expect=1)
    assert [(case["case"], case["verdict"]) for case in result["cases"]] == [
        ("proto=udp", "pass"),
        ("proto=tcp", "failed"),
    ]


def test_a_stored_run_as_the_base(netns):
    measured(netns, CASE + "repeats: 3")
    assert gate(netns, "out", CASE, "--threshold", "30", expect=0)["verdict"] == "pass"


def test_a_broken_build_fails(netns):
    Path("broken").write_text('#!/bin/sh\n[ "$1" != --version ] || exec openvpn --version\nexit 1\n')
    Path("broken").chmod(0o755)
    assert gate(netns, CASE, CASE, "--openvpn", "./broken", expect=1)["verdict"] == "failed"
