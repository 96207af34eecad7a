"""What users are told on stacks that do not work yet. Stand-in programs give those stacks' own answers."""

import json
import os
import platform
import sys
from pathlib import Path

import pytest
from helpers import weaklink, weaklink_process
from stand_in import Attempt, StandIn

from weaklink.errors import HostError, SampleError, StepFailed
from weaklink.lab import docker
from weaklink.lab.packages import install_cure

VERSION = {"Server": {"Version": "29.0.0", "Arch": "amd64", "Components": [{"Name": "Engine"}]}}
INFO = {"Name": "a", "NCPU": 2, "KernelVersion": "6", "CgroupDriver": "systemd", "CgroupVersion": "2", "CPUSet": True}
DENIED = "permission denied while trying to connect to the Docker daemon socket at unix:///var/run/docker.sock"


@pytest.mark.parametrize(
    ("release", "cure"),
    [
        ({"ID": "debian"}, "sudo apt-get install -y docker.io iproute2"),
        ({"ID": "ubuntu", "ID_LIKE": "debian"}, "sudo apt-get install -y docker.io iproute2"),
        ({"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}, "sudo apt-get install -y docker.io iproute2"),
        ({"ID": "fedora"}, "sudo dnf install -y moby-engine iproute iproute-tc"),
        ({"ID": "nixos"}, "as Debian names them: docker.io iproute2"),
        (None, "brew install colima docker iproute2"),
    ],
)
def test_a_cure_fits_the_system(release, cure, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux" if release else "darwin")
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: release)
    assert install_cure("docker.io", "iproute2").endswith(cure)


def told(programs, *options, **environment):
    for name, script in programs.items():
        Path(name).write_text(f"#!/bin/sh\n{script}\n")
        Path(name).chmod(0o755)
    inherited = {name: value for name, value in os.environ.items() if name != "DOCKER_HOST"}
    return weaklink_process(
        "run", "quick", *options, expect=3, env=inherited | {"PATH": str(Path.cwd())} | environment
    ).stderr


def engine(**info):
    answers = {"version": VERSION, "info": INFO | {"SecurityOptions": None, "CpuCfsQuota": True} | info}
    cases = "".join(f"{word}) echo '{json.dumps(said)}';; " for word, said in answers.items())
    return f"case $1 in {cases}*) exit 1;; esac"


def test_a_user_outside_the_docker_group():
    assert "usermod -aG docker" in told({"docker": f"echo {DENIED} >&2; exit 1"}, "--backend", "docker")


def test_a_box_that_does_not_answer_is_not_replaced_by_this_machine():
    said = told({"docker": "echo Connection refused >&2; exit 1"}, DOCKER_HOST="ssh://box.invalid")
    assert "The engine at ssh://box.invalid does not answer" in said


@pytest.mark.parametrize(("version", "cure"), [("2", "Delegate=cpu"), ("1", "unified_cgroup_hierarchy")])
def test_a_rootless_engine_without_the_cpu_controller(version, cure):
    assert cure in told({"docker": engine(SecurityOptions=["name=rootless"], CpuCfsQuota=False, CgroupVersion=version)})


@pytest.mark.parametrize(
    ("error", "cure"), [(StepFailed("no such qdisc"), True), (SampleError("a step in the lab failed"), False)]
)
def test_doctor_gives_a_cure_only_for_the_fault_that_it_cures(error, cure):
    labs = StandIn(lambda plan, _: Attempt(error if plan.case.link_loss.percent else None))
    findings = json.loads(weaklink("doctor", "--backend", "netns", "--json", labs=labs).stdout)
    (failed,) = (each for each in findings if not each["works"])
    assert (failed["capability"], "modprobe sch_netem" in failed["detail"]) == ("link_loss", cure)


def test_an_engine_that_hangs_on_a_removal_is_asked_once(monkeypatch):
    (client := Path("docker").absolute()).write_text(
        '#!/bin/sh\n[ "$1" != ps ] || exec echo weaklink.run=dead\necho "$1" >>asked\nexec sleep 60\n'
    )
    client.chmod(0o755)
    monkeypatch.setattr(docker, "client", lambda: str(client))
    with pytest.raises(HostError, match="Restart Docker"):
        docker._remove("weaklink.run=dead", seconds=0.3)
    assert Path("asked").read_text() == "rm\n"
