import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from helpers import lacking, weaklink


@pytest.mark.slow
def test_the_probe_runs_under_busybox(netns):
    """Whether its figures agree with each other rests on the host's noise, so that is left to the unit tests."""
    busybox = shutil.which("busybox") or lacking("busybox")
    one_round = weaklink("profile", "probe").stdout.replace("for round in 1 2", "for round in 2")
    Path("probe.sh").write_text(one_round)
    Path("probe.txt").write_bytes(subprocess.check_output([busybox, "sh", "probe.sh"], timeout=300))
    weaklink("profile", "new", "here", "--speed", "probe.txt")
    made = yaml.safe_load(Path("here.yaml").read_text())
    assert made["tunnels"][0]["mbit_s"].keys() == {"AES-128-CBC/SHA256", "AES-256-GCM"}
    assert made["speeds"][0]["kb_s"].keys() >= {"AES-256-GCM", "CHACHA20-POLY1305", "SHA256"}
