"""What goes wrong in a lab while traffic flows."""

import re
import time

import pytest
from helpers import measured, query

from weaklink import interruption
from weaklink.lab.running import Lab

LINK = "cpu: host\nlink_rate: 50mbit\n"


@pytest.fixture
def once_traffic_flows(monkeypatch):
    """Calls `act(lab, process)` in the first sample, with the first process of that name. Pings start last."""

    def arrange(name, act):
        launch, started = Lab.launch, []

        def launch_and_act(lab, launches):
            started.extend(processes := launch(lab, launches))
            if launches[0].name.startswith("ping"):
                monkeypatch.setattr(Lab, "launch", launch)
                act(lab, next(each for each in started if each.name.startswith(name)))
            return processes

        monkeypatch.setattr(Lab, "launch", launch_and_act)

    return arrange


def sending(signal):
    return lambda lab, process: lab.send(signal, [process])


def ending_its_container(lab, process):
    lab.hub.run(f"kill -KILL {lab.slots[process.slot].pid}")


@pytest.mark.parametrize(
    ("both", "program", "act", "note"),
    [
        ("docker", "OpenVPN", sending("KILL"), "OpenVPN 1 on the .* ended early: it was killed by SIGKILL"),
        ("netns", "OpenVPN", sending("TERM"), "OpenVPN 1 on the .* ended early: it was ended by SIGTERM"),
        ("netns", "iperf3", sending("KILL"), "iperf3 .* ended early: it was killed by SIGKILL"),
        pytest.param("docker", "OpenVPN", ending_its_container, "lab has (ended|gone)", marks=pytest.mark.slow),
    ],
    indirect=["both"],
)
def test_a_crash_fails_one_case_only(both, once_traffic_flows, program, act, note):
    once_traffic_flows(program, act)
    rows, _ = measured(both, "cpu: host\nlink_rate: [40mbit, 50mbit]\nseconds: 0.4", expect=1)
    failed, fine = sorted(rows, key=lambda row: row["status"])
    assert (failed["status"], failed["mbit_s"], fine["status"]) == ("failed", "", "ok")
    assert re.search(note, failed["note"])


def pausing(lab, process):
    lab.hub.run(f"(kill -STOP {process.pid}; sleep 1.3; kill -CONT {process.pid}) >/dev/null 2>&1 &")


@pytest.mark.parametrize(
    ("program", "lines", "act"),
    [
        ("OpenVPN", "tunnels: 2", pausing),
        pytest.param("OpenVPN", "tunnels: 2\nlayout: bond", pausing, marks=pytest.mark.slow),
        pytest.param("OpenVPN", "link_loss: 0.001%", pausing, marks=pytest.mark.slow),
        pytest.param("iperf3", "", sending("STOP"), marks=pytest.mark.slow),
    ],
)
def test_a_stalled_sample_is_stored_and_taken_again(quickest, once_traffic_flows, program, lines, act):
    once_traffic_flows(program, act)
    (row,), _ = measured(quickest, f"{LINK}seconds: 2\n{lines}")
    assert (row["status"], row["note"]) == ("ok", "traffic stalled in a sample, which was taken again")
    stalled = query("SELECT count(*), max(kept), max(mbit_s) FROM samples WHERE stalled")
    assert stalled == [(int(row["stalls"]), 0, None)]


def test_a_sample_that_the_host_slept_through_is_taken_again(quickest, once_traffic_flows, monkeypatch):
    sleep = interruption.sleep

    def oversleep(seconds):
        monkeypatch.setattr(interruption, "sleep", sleep)
        time.sleep(seconds + 1.2)

    once_traffic_flows("OpenVPN", lambda *_: monkeypatch.setattr(interruption, "sleep", oversleep))
    (row,), _ = measured(quickest, f"{LINK}seconds: 0.3")
    assert (row["status"], row["stalls"]) == ("ok", "0")
    assert float(row["sample_seconds"]) < 1.2
