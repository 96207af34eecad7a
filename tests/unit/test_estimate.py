import json
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import weaklink

from weaklink.answers.buyer import best_cipher
from weaklink.cpu.predict import Catalogue, predict
from weaklink.results.result import COLUMNS
from weaklink.scenario.case import Case
from weaklink.scenario.cpu_names import catalogue_files


def estimate(*arguments):
    return json.loads(weaklink("estimate", "--json", *arguments).stdout)


def test_one_stock_case_for_each_cpu_with_a_runs_keys():
    found = estimate()
    assert [case["cpu"] for case in found["cases"]] == list(catalogue_files())
    assert all(tuple(case) == COLUMNS and case["samples"] == 0 for case in found["cases"])
    assert all(case["hardware_mbit_s_low"] < case["mbit_s"] <= case["hardware_mbit_s_high"] for case in found["cases"])
    assert (found["kind"], found["for_the_lab"]) == ("estimate", [])
    assert not Path("results").exists()


def test_what_only_the_lab_can_judge_is_named_with_its_command():
    Path("a.conf").write_text("server 10.8.0.0 255.255.255.0\ndev tun\nproto tcp\ntun-mtu 1400")
    said = weaklink("estimate", "a.conf", "--cpu", "apu2").stdout
    assert "Only the lab can judge proto, tun_mtu. To measure it: weaklink run a.conf --cpu gx-412tc" in said
    command = estimate("--set", "fast_io=true")["command"].split()
    assert json.loads(weaklink(*command[1:], "--dry-run", "--json").stdout)["cases"][0]["fast_io"]


def test_a_link_holds_every_vpn_back():
    found = estimate("--cpu", "flint2,n100", "--set", "link_rate=500mbit", "--vpn", "dco,WireGuard")
    assert [case["bottleneck"] for case in found["cases"]] == ["device", "link"]
    assert all(440 < each["mbit_s"] < 500 for each in (*found["kernel_vpns"], found["cases"][1]))
    assert {(each["vpn"], each["tested"]) for each in found["kernel_vpns"]} == {
        ("openvpn-dco", False),
        ("wireguard", True),
    }


@pytest.mark.parametrize(
    ("cpu", "cipher"), [("gx-412tc", "AES-256-GCM"), ("n100", "AES-256-GCM"), ("mt7621", "CHACHA20-POLY1305")]
)
def test_another_cipher_is_chosen_only_for_a_clear_gain(cpu, cipher):
    cases = [
        replace(Case(cpu), cipher=each).normalised() for each in ("AES-256-GCM", "AES-128-GCM", "CHACHA20-POLY1305")
    ]
    assert best_cipher(cases, Catalogue(cases)).cipher == cipher


@pytest.mark.parametrize(("aes_kb_s", "cipher"), [(150_000, "AES-256-GCM"), (12_000, "CHACHA20-POLY1305")])
def test_firm_evidence_wins_within_the_doubt(aes_kb_s, cipher):
    rate = 8e-3 / (1 / aes_kb_s + 1 / 25_000)
    Path("box.yaml").write_text(
        f"like: {{cpu: pi4, speed: 1}}\nsources: {{a: {{credit: a test}}}}\n"
        f"tunnels: [{{source: a, mbit_s: {{AES-256-GCM: {rate}}}}}]\n"
        f"speeds: [{{source: a, kb_s: {{AES-256-GCM: {{1400: {aes_kb_s}}}}}}}]"
    )
    cases = [Case("box.yaml", cipher=each).normalised() for each in ("CHACHA20-POLY1305", "AES-256-GCM")]
    catalogue = Catalogue(cases)
    assert predict(cases[0], catalogue).bits_s > predict(cases[1], catalogue).bits_s
    assert best_cipher(cases, catalogue).cipher == cipher
