import json
import os
from pathlib import Path

import pytest
from helpers import lacking, summary, weaklink, weaklink_process

from weaklink.errors import HostError
from weaklink.timing.classes import CLASSES, load_model
from weaklink.timing.native import LIBRARIES, built_timer


def test_speeds_under_an_emulated_cpu(docker_weekly):
    algorithms = "AES-256-GCM,CHACHA20-POLY1305"
    options = ["--cpu", "pi3b-plus", "--algorithm", algorithms, "--bytes", "1500", "--no-tunnels"]
    done = weaklink("crypto", *options, "--out", "out", labs=docker_weekly)
    gcm, chacha = summary("out")
    assert float(chacha["kb_s"]) / float(gcm["kb_s"]) == pytest.approx(6.2, rel=0.3)
    assert "this follows from the profile" in done.stdout
    assert "<svg" in Path("out/report.html").read_text()


@pytest.mark.slow
def test_the_host_with_and_without_aes_and_the_forum_rule(netns):
    weaklink("crypto", "--algorithm", "aes-128-gcm,ecdsa-p256", "--bytes", "8192", "--out", "out", labs=netns)
    *speeds, signature, rule = summary("out")
    if speeds[0]["aes_instructions"] == "true":
        assert float(speeds[0]["kb_s"]) > 2 * float(speeds[1]["kb_s"])
    assert float(signature["signs_s"]) > float(signature["verifies_s"]) > 0
    assert float(rule["rule_mbit_s"]) == pytest.approx(3200 / float(rule["seconds"]), rel=1e-3)
    assert float(rule["tunnel_mbit_s"]) > 0


@pytest.fixture(scope="module")
def _libraries():
    try:
        for library in LIBRARIES:
            with built_timer(library):
                pass
    except HostError as error:
        lacking(error)


@pytest.mark.usefixtures("_libraries")
@pytest.mark.slow
def test_a_model_is_fitted_and_tried():
    weaklink("model", "fit", "--seconds", "1", "--out", "fit")
    timed = summary("fit")
    assert {row["library"].split()[0] for row in timed} == {"OpenSSL", "mbed"}
    assert {row["algorithm"][-3:] for row in timed if row["class"] == CLASSES[1]} == {"ECB", "CBC", "CFB", "OFB", "CTR"}
    _, _, hashing, public, private = (load_model("fit").curves[name](100) for name in CLASSES)
    assert 0 < hashing < public < private

    arguments = ["--model", "fit", "--protocols", "40", "--seconds", "1", "--out", "tried", "--json"]
    scores = json.loads(weaklink("model", "validate", *arguments, expect=(0, 1)).stdout)["scores"]
    assert all(score["fitted"]["wrongly_ranked_percent"] < 25 for score in scores)
    assert Path("tried/report.html").read_text().count("<svg") == 2


def test_without_a_compiler_the_cure_is_given():
    assert "apt-get install" in weaklink_process("model", "fit", expect=3, env=os.environ | {"CC": "no-such-cc"}).stderr
