import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, weaklink, weaklink_process


def test_help_loads_nothing_heavy():
    said = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "weaklink", "--help"], capture_output=True, text=True
    )
    assert "advise" in said.stdout
    assert not re.findall(r"\| +(numpy|scipy|matplotlib|pydantic|yaml|cryptography)$", said.stderr, re.MULTILINE)


def test_a_dry_run_lists_cases_and_starts_nothing():
    plan = json.loads(weaklink("run", "quick", "--dry-run", "--set", "keying=tls,static", "--json").stdout)
    assert (len(plan["cases"]), plan["samples"]) == (18, 18)
    assert plan["most_samples"] == 72
    assert 0 < plan["seconds"] < plan["most_seconds"]
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run quikc", "Did you mean quick?"),
        ("run quick --shard 3/2", "like 2/4"),
        ("run quick --cpu pi6", "Did you mean pi"),
        ("run quick --openvpn x --backend docker", "use --image"),
        ("report nowhere", "holds no run.sqlite"),
        ("gate quick quick --threshold lots", "like 5%"),
        ("advise", "--need 200mbit"),
        ("advise --need 20MB/s", "bytes per second"),
        ("advise --cpu pi4 --cpu pi5", "one --cpu"),
        ("crypto --algorithm SHA265", "Did you mean SHA256?"),
        ("model show nothing", "genge-haller-2009"),
        ("profile new ../up --speed x", "cannot name a profile"),
    ],
)
def test_bad_input_exits_2_with_the_cure(command, message):
    assert message in weaklink(*command.split(), expect=2).stderr
    assert not list(Path().iterdir())


@pytest.mark.slow
def test_the_wheel_carries_its_data():
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", "installed", str(ROOT)]
    subprocess.run(install, check=True)
    for folder in ("cpu_profiles", "images", "netns", "scenarios"):
        shipped, installed = (
            {path.relative_to(top) for path in top.rglob("*")}
            for top in (ROOT / folder, Path("installed/weaklink/_data", folder))
        )
        assert shipped == installed
    where = "from weaklink.resources import data_folder; print(data_folder('netns'))"
    environment = {"PYTHONPATH": str(Path("installed").absolute())}
    assert "_data" in subprocess.check_output([sys.executable, "-c", where], env=environment, text=True)
    assert "Samples: 18" in weaklink_process("run", "quick", "--dry-run", env=environment).stdout
    own = {
        path.relative_to(ROOT / "src") for path in (ROOT / "src").rglob("*") if path.is_file() and path.suffix != ".pyc"
    }
    assert [path for path in own if not Path("installed", path).is_file()] == []


def test_a_name_that_is_not_utf_8_is_refused():
    Path(name := os.fsdecode(b"caf\xe9.conf")).write_text("client\ndev tun")
    assert "not UTF-8" in weaklink("import", name, expect=2).stderr


def test_a_tab_is_reported_on_its_own_line():
    Path("a.yaml").write_text("cpu: pi4\n\tcipher: none\n")
    assert "a.yaml:2:" in weaklink("run", "a.yaml", "--dry-run", expect=2).stderr
