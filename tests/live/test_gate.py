import json
from pathlib import Path

import pytest
from helpers import image_with_option, weaklink

CASE = "cpu: gx-412tc\nseconds: 0.6\n"


def gate(labs, base, candidate, *arguments, expect):
    Path("new.yaml").write_text(candidate)
    Path("old.yaml").write_text(base)
    return json.loads(weaklink("gate", "old.yaml", "new.yaml", "--json", *arguments, expect=expect, labs=labs).stdout)


def test_a_slower_setting_is_a_regression(both):
    result = gate(both, CASE, CASE + "tun_mtu: 600", expect=1)
    (case,) = result["cases"]
    assert (case["verdict"], result["changes"]) == ("regression", ["tun_mtu: default → 600"])
    assert case["ratio_low"] < case["ratio"] < case["ratio_high"] < 0.95
    assert "Regression: slower" in Path(result["folder"], "report.html").read_text()


def wrapped(name, command):
    Path(name).write_text(f'#!/bin/sh\n[ "$1" != --version ] || exec openvpn --version\n{command}\n')
    Path(name).chmod(0o755)
    return f"./{name}"


def test_the_bases_program_is_what_runs_as_the_base(netns):
    small = wrapped("small", 'exec openvpn "$@" --mssfix 600')
    (case,) = gate(netns, CASE, CASE, "--base-openvpn", small, expect=0)["cases"]
    assert case["base_mbit_s"] < 70 < case["mbit_s"]


def test_the_bases_image_is_what_runs_as_the_base(docker):
    with image_with_option("--mssfix 600") as image:
        (case,) = gate(docker, CASE, CASE, "--base-image", image, expect=0)["cases"]
    assert case["ratio"] > 1.3


@pytest.mark.slow
def test_a_build_that_freezes_now_and_then_does_not_pass(netns):
    """Every other device process stops itself, soon after its traffic has begun."""
    freezing = wrapped(
        "freezing",
        f"""config=$(cat)
freeze_after_a_megabyte() {{
    while read -r _ bytes </proc/$$/io; do
        [ "$bytes" -lt 1000000 ] || {{ kill -STOP $$; break; }}
        sleep 0.05
    done
}}
case $config in *'mode server'*)
    rmdir {Path.cwd()}/turn 2>/dev/null || {{ mkdir {Path.cwd()}/turn; freeze_after_a_megabyte & }}
esac
exec openvpn "$@" <<END
$config
END""",
    )
    text = CASE.replace("0.6", "1")
    (case,) = gate(netns, text, text, "--openvpn", freezing, "--threshold", "30", expect=1)["cases"]
    assert (case["verdict"], case["base_stalls"]) == ("regression", 0)
    assert "freezes now and then" in case["note"]


@pytest.mark.slow
def test_a_broken_build_fails(netns):
    broken = wrapped("broken", "exit 1")
    assert gate(netns, CASE, CASE, "--openvpn", broken, expect=1)["verdict"] == "failed"
    assert "the base did not run" in gate(netns, CASE, CASE, "--base-openvpn", broken, expect=4)["cases"][0]["note"]
