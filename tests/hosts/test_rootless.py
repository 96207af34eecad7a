"""Rootless Podman on the laptop, for a user who may not use its Docker."""

import json

import checks
import pytest

# As on Fedora, `docker` is only another name for Podman.
BY_ITS_OWN_CLIENT = 'export PATH="$HOME/bin:$PATH"; '
BY_ITS_DOCKER_SOCKET = 'export DOCKER_HOST="unix://$XDG_RUNTIME_DIR/podman/podman.sock"; '
DROP_IN = "/etc/systemd/system/user@.service.d/delegate.conf"


@pytest.fixture(scope="module")
def outsider(laptop):
    laptop.write("outsider", "bin/docker", '#!/bin/sh\nexec podman "$@"\n')
    laptop.run("outsider", "chmod +x bin/docker; podman import /opt/base.tar docker.io/library/debian:bookworm-slim")
    laptop.write("outsider", "cases.yaml", checks.STOCK_CASES)
    laptop.write("outsider", "gate.yaml", checks.EMULATED)
    return lambda script, **options: laptop.run("outsider", script, **options)


def delegate(laptop, controllers):
    laptop.write("root", DROP_IN, f"[Service]\nDelegate=\nDelegate={controllers}\n")
    laptop.run("root", "systemctl daemon-reload; systemctl restart user@$(id -u outsider)")


def test_the_cures(laptop, outsider):
    delegate(laptop, "memory pids")
    outsider("systemctl --user start podman.socket")
    for way in (BY_ITS_OWN_CLIENT, BY_ITS_DOCKER_SOCKET):
        assert DROP_IN in outsider(f"{way}weaklink run quick", expect=(3,)).stderr
    delegate(laptop, "cpu memory pids")
    outsider("systemctl --user stop podman.socket")
    assert "enable --now podman.socket" in outsider(f"{BY_ITS_DOCKER_SOCKET}weaklink run quick", expect=(3,)).stderr


@pytest.fixture
def _socket(outsider):
    outsider("systemctl --user start podman.socket")


def test_doctor(outsider):
    details = checks.check_doctor(outsider(f"{BY_ITS_OWN_CLIENT}weaklink doctor --backend docker --json").stdout)
    assert details["lab"].startswith("rootless Podman")


@pytest.mark.usefixtures("_socket")
def test_cases(laptop, outsider):
    outsider(f"{BY_ITS_DOCKER_SOCKET}weaklink run cases.yaml --out out")
    checks.check_stock_cases(*laptop.summary("outsider", "out"))


def test_a_gate(outsider):
    done = outsider(f"{BY_ITS_OWN_CLIENT}weaklink gate gate.yaml --threshold {checks.GATE_THRESHOLD} --json")
    assert json.loads(done.stdout)["verdict"] == "pass"
    assert not outsider("podman ps --all --quiet; podman volume ls --quiet").stdout
