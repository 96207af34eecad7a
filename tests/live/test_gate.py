import json
import subprocess
from pathlib import Path

import pytest
from helpers import image_with_option, weaklink
from repositories import Repository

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
def test_a_broken_build_fails_and_curing_one_passes(netns):
    broken = wrapped("broken", "exit 1")
    assert gate(netns, CASE, CASE, "--openvpn", broken, expect=1)["verdict"] == "failed"
    assert "the base did not" in gate(netns, CASE, CASE, "--base-openvpn", broken, expect=0)["cases"][0]["note"]


@pytest.mark.slow
def test_curing_a_narrow_path_passes(netns):
    narrow = CASE + "path_mtu: 1400\nfragments: dropped\n"
    assert "outgrow path_mtu" in gate(netns, narrow, narrow + "mssfix: 1300", expect=0)["cases"][0]["note"]


@pytest.mark.slow
def test_a_dockerfile_is_built_in_both_commits(docker, monkeypatch):
    def dockerfile(script):
        return f"FROM weaklink-node\nCOPY {script} /usr/local/sbin/openvpn\n"

    def images():
        return subprocess.check_output(["docker", "images", "--quiet", "weaklink-gate"], text=True)

    repository, before = Repository("repository"), images()
    monkeypatch.chdir(repository.folder)
    Path("plain").write_text('#!/bin/sh\nexec /usr/sbin/openvpn "$@"\n')
    Path("without-dco").write_text(
        '#!/bin/sh\n[ "$1" != --version ] || { /usr/sbin/openvpn --version | sed "s/.DCO.//"; exit; }\n'
        'exec /usr/sbin/openvpn "$@"\n'
    )
    subprocess.run(["chmod", "+x", "plain", "without-dco"], check=True)
    repository.commit({"s.yaml": CASE, "Dockerfile": dockerfile("missing")})
    command = ["gate", "--base-ref=HEAD", "s.yaml", "--dockerfile=Dockerfile", "--threshold=30"]
    assert "does not build" in weaklink(*command, "--out=../broken", expect=2).stderr
    repository.write({"Dockerfile": dockerfile("plain")})
    assert "the base's OpenVPN does not build" in weaklink(*command, "--out=../cured").stdout
    repository.commit()
    repository.write({"Dockerfile": dockerfile("without-dco")})
    assert "loses kernel offload" in weaklink(*command, "--out=../lost", expect=1).stdout
    assert images() == before
