"""A Linux laptop, and a runner: Debian 13, systemd, cgroup v2, Docker's systemd driver, and a current runc."""

import json
import shutil
from pathlib import Path

import checks
import pytest
import real_openvpn
from checks import rate
from helpers import lacking

KERNEL_CASES = f"""
cpu: host
keying: static
cipher: AES-128-CBC
link_rate: 2mbit
seconds: 2
repeats: 1
extra_cases:
  - {{cpu: slow.yaml, keying: tls, cipher: AES-256-GCM, link_rate: default}}
  - {checks.UDP_CASE}
  - {{link_delay: 40ms, link_jitter: 2ms, traffic: ping}}
  - {{link_loss: 5%, traffic: udp, tunnels: 0}}
  - {{layout: bond, tunnels: 2}}
  - {{link_delay: 40ms, proto: tcp, sndbuf: [default, 4096]}}
"""
CALLS = """
cpu: host
keying: static
cipher: AES-128-CBC
link_rate: 1mbit
link_queue: 400ms
queueing: [fifo, fq_codel, cake]
repeats: 1
"""
# As a privileged container sees its cgroups: its own is the top one, and holds its processes.
IN_A_CONTAINER = """
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/container
sh -c 'echo $$ >/sys/fs/cgroup/container/cgroup.procs; exec unshare --cgroup --mount sh -s' <<'INSIDE'
umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup
weaklink run inside.yaml --backend netns --out refused 2>said </dev/null; before=$?
cat said
eval "$(sed -n 's/.*once: //p' said)" 2>/dev/null
weaklink run inside.yaml --backend netns --out inside </dev/null; echo "before $before after $?"
INSIDE
rmdir /sys/fs/cgroup/container/init /sys/fs/cgroup/container
"""
OWN_BUILD = """FROM weaklink-node
RUN printf '#!/bin/sh\\nexec /usr/sbin/openvpn "$@"\\n' >/usr/local/sbin/openvpn && chmod +x /usr/local/sbin/openvpn
"""


@pytest.fixture(scope="module", autouse=True)
def _as_ubuntu_confines_openvpn(laptop):
    laptop.run("root", "apparmor_parser --replace", Path(__file__).with_name("openvpn.apparmor").read_bytes())
    assert "Permission denied" in laptop.run("root", "openvpn --genkey secret /tmp/key", expect=(1,)).stdout


def check_kernel_cases(laptop, user, command):
    laptop.write(user, "cases.yaml", KERNEL_CASES)
    run = json.loads(laptop.run(user, command).stdout)
    plain, emulated, udp, delayed, lossy, bond, long_link, small_buffer = laptop.summary(user, "out")
    checks.check_stock_cases(emulated, udp)
    assert run["host"]["cgroups"] == "v2"
    assert 1 < rate(plain) < 2.2
    assert (76 <= float(delayed["idle_rtt_ms"]) < 200, delayed["delay_method"]) == (True, "netem")
    assert rate(small_buffer) < 1 < rate(long_link)
    assert float(lossy["loss_percent"]) > 2
    laptop.run(user, """grep -q '"impairment":"netem"' out/run.sqlite""")
    assert (bond["bond_method"], bond["status"]) == ("kernel", "ok")
    assert not laptop.run("root", "docker ps -aq; ip netns list; find /sys/fs/cgroup -name 'weaklink-*'").stdout
    return run


def test_netns_with_openvpn_2_7_and_iperf3_3_18(laptop):
    run = check_kernel_cases(laptop, "root", "weaklink run cases.yaml --backend netns --out out --json")
    assert (run["tools"]["openvpn"][:3], run["tools"]["iperf3"]) == ("2.7", "3.18")


def test_netns_in_a_container_names_its_cure_and_then_works(laptop):
    laptop.write("root", "slow.yaml", checks.SLOW_CPU)
    laptop.write("root", "inside.yaml", checks.EMULATED)
    said = laptop.run("root", "sh -s", IN_A_CONTAINER.encode()).stdout
    assert "holds this container's processes" in said
    assert "before 3 after 0" in said


def test_shaping_with_fq_codel_and_cake_cures_a_long_queue(laptop):
    laptop.write("root", "calls.yaml", CALLS)
    laptop.run("root", "weaklink run calls.yaml --backend netns --out calls")
    fifo, *shaped = laptop.summary("root", "calls")
    assert float(fifo["loaded_rtt_ms"]) > 200
    assert all(float(row["loaded_rtt_ms"]) < float(fifo["loaded_rtt_ms"]) / 3 and rate(row) > 0.6 for row in shaped)


def test_import_agrees_with_openvpn_2_7(laptop):
    texts = list(map(real_openvpn.generated, range(40)))
    script = "".join(f"{real_openvpn.COMMAND} <<'CONFIG'\n{text}CONFIG\necho NEXT\n" for text in texts)
    logs = laptop.run("root", "sh -s", script.encode()).stdout.split("NEXT\n")
    found = {
        real_openvpn.brief(text): real_openvpn.disagreements(text, log) for text, log in zip(texts, logs, strict=False)
    }
    assert any("disables data channel offload" in log for log in logs)
    assert sum(each is not None for each in found.values()) > len(found) / 3
    assert {text: each for text, each in found.items() if each} == {}


def test_a_user_outside_the_docker_group_is_told_so(laptop):
    assert "usermod -aG docker" in laptop.run("outsider", "weaklink run quick", expect=(3,)).stderr


@pytest.mark.usefixtures("base_image")
def test_the_action_gates_a_users_own_build_on_a_fresh_runner(laptop):
    assert not laptop.run("user", "docker images --quiet weaklink-node").stdout
    files = {"gate.yaml": checks.EMULATED, "slow.yaml": checks.SLOW_CPU, "ci/Dockerfile": OWN_BUILD}
    for name, text in files.items():
        laptop.write("user", f"repository/{name}", text)
    done = laptop.run(
        "user",
        f"""cd repository; git init -q; git add gate.yaml slow.yaml
        git -c user.name=test -c user.email=test@example.invalid commit -qm base
        VENV=/opt/weaklink/.venv GATE_SCENARIO=gate.yaml GATE_DOCKERFILE=ci/Dockerfile GATE_BASE_REF=HEAD \\
            GATE_THRESHOLD={checks.GATE_THRESHOLD} /opt/weaklink/scripts/action.sh""",
    )
    assert "OpenVPN build: stock → weaklink-gate:candidate" in done.stdout
    assert "verdict=pass" in done.stdout


@pytest.mark.usefixtures("base_image")
def test_make_scenario_on_docker_without_root(laptop):
    command = 'make -s -C /opt/weaklink scenario NAME=$PWD/cases.yaml ARGS="--out $PWD/out --json"'
    assert check_kernel_cases(laptop, "user", command)["host"]["backend"] == "docker"


@pytest.mark.usefixtures("base_image")
def test_doctor_finds_that_quotas_are_rounded(laptop):
    details = checks.check_doctor(laptop.run("user", "weaklink doctor --backend docker --json").stdout)
    if not shutil.which("micromamba"):
        lacking("micromamba, which gives the guest a current runc")
    assert "whole percents" in details["CPU quota and mask"]
