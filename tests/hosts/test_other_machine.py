"""An arm64 engine, driven from outside. As on a Mac, client and engine share no files, cores, clock or architecture."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import checks
import pytest
from guest import booted
from helpers import summary
from helpers import weaklink_process as weaklink  # a process keeps to the engine that it first finds

from weaklink.tools.mask import instructions_in, mask_for


@pytest.fixture(scope="module")
def engine():
    with booted("engine") as guest:
        guest.run("root", "docker import /opt/base.tar debian:bookworm-slim")
        yield guest


@pytest.fixture(autouse=True)
def _from_outside(engine, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{engine.forward('/run/docker.sock')}")
    Path("slow.yaml").write_text(checks.SLOW_CPU)
    yield
    assert not engine.run("root", "docker ps --all --quiet; docker volume ls --quiet").stdout


def test_doctor():
    checks.check_doctor(weaklink("doctor", "--backend", "docker", "--json").stdout)


def test_cases_and_the_arm_mask(engine):
    Path("cases.yaml").write_text(checks.STOCK_CASES)
    host = json.loads(weaklink("run", "cases.yaml", "--out", "out", "--json").stdout)["host"]
    checks.check_stock_cases(*summary("out"))
    assert (host["machine"], host["cores"]) == ("aarch64", 1)
    with closing(sqlite3.connect("out/run.sqlite")) as connection:
        (used,) = connection.execute(
            "SELECT json_extract(details, '$.masks.device') FROM samples WHERE case_id = 1"
        ).fetchone()
    assert json.loads(used) == {"OPENSSL_armcap": "0x0"}  # a Pentium 4 has nothing like NEON

    def openssl_sees(*options):
        command = f"docker run --rm --network=none {' '.join(options)} weaklink-node openssl info -cpusettings"
        return instructions_in(engine.run("root", command).stdout)

    assert openssl_sees() >= {"simd", "aes", "clmul"}
    for mask, left in ((json.loads(used), set()), (mask_for(["simd"], "aarch64"), {"simd"})):
        assert openssl_sees(*(f"--env={name}={value}" for name, value in mask.items())) == left


def test_a_gate():
    Path("gate.yaml").write_text(checks.EMULATED)
    done = weaklink("gate", "gate.yaml", "--threshold", checks.GATE_THRESHOLD, "--json")
    assert json.loads(done.stdout)["verdict"] == "pass"


def test_a_real_box_over_ssh(engine, monkeypatch):
    options = f"-F {engine.ssh_config} -p {engine.forward('127.0.0.1:22')}"
    # A login to a small box takes longer than Docker's client waits for its greeting.
    Path("ssh").write_text(f'#!/bin/sh\nsleep 2.1\nexec {shutil.which("ssh")} {options} "$@"\n')
    Path("ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    monkeypatch.setenv("DOCKER_HOST", "ssh://user@guest")
    run = json.loads(weaklink("run", "quick", "--cpu", "host", "--set", "repeats=1", "--json").stdout)
    assert (run["host"]["over_ssh"], run["host"]["machine"]) == (True, "aarch64")
    assert [case["status"] for case in run["cases"]] == ["ok"] * 3


def test_a_profile_from_the_probe_there_predicts_real_tunnels_there(engine, monkeypatch):
    Path("real.yaml").write_text("cpu: host\ncipher: [AES-256-GCM, CHACHA20-POLY1305]\nseconds: 2\nrepeats: 1")
    weaklink("run", "real.yaml", "--out", "real")
    in_its_image = "docker run --rm -i --privileged --network=none weaklink-node sh -c 'cat >probe.sh; sh probe.sh'"
    Path("probe.txt").write_text(engine.run("root", in_its_image, weaklink("profile", "probe").stdout.encode()).stdout)
    made = json.loads(weaklink("profile", "new", "guest", "--speed", "probe.txt", "--json").stdout)
    assert made["hardware"]["core"] == "cortex-a72"

    with monkeypatch.context() as here:
        here.delenv("DOCKER_HOST")
        weaklink("run", "real.yaml", "--cpu", "guest.yaml", "--out", "emulated")
    for real, emulated in zip(summary("real"), summary("emulated"), strict=True):
        # Both ends share the guest's one core, and a box has one to itself.
        with_a_whole_core = checks.rate(real) * 100 / float(real["device_cpu_percent"])
        print(f"{real['cipher']}: {with_a_whole_core:.3g} Mbit/s there, {checks.rate(emulated):.3g} emulated")
        assert 1 / 2 < checks.rate(emulated) / with_a_whole_core < 2
