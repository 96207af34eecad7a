"""Starts a case's OpenVPN processes, and proves that they run as asked."""

import shlex
import time
from collections.abc import Mapping

from weaklink import interruption
from weaklink.emulation import allowances
from weaklink.emulation.layout import flow_address, link_address
from weaklink.emulation.plan import Plan
from weaklink.errors import BrokenPath, DoesNotWork, RetryableError, SampleError
from weaklink.lab.running import Lab, Launch, Process
from weaklink.measure.stalls import Stall
from weaklink.scenario.case import NODES
from weaklink.tools import openvpn, ping

_USUAL_START_SECONDS = 0.1  # only after this is it worth looking for a dead process
_LARGEST_HANDSHAKE_PACKET = 1250  # OpenVPN 2.6's
_SHORTEST_PING_SECONDS = 0.01


class Tunnels:
    def __init__(self, lab: Lab, plan: Plan, port: int) -> None:
        self._lab, self._plan, self._case = lab, plan, plan.case
        self._ends = {node: self._plan_ends(node, port) for node in NODES}
        self.remarks: list[str] = []  # for the user
        self._started: dict[Process, tuple[str, openvpn.End]] = {}

    @property
    def processes(self) -> list[Process]:
        return list(self._started)

    def _plan_ends(self, node: str, port: int) -> list[openvpn.End]:
        case = self._case
        return [
            openvpn.End(
                listens=node == "device",
                tunnel=index,
                ciphers=[case.ciphers[tunnel] for tunnel in tunnels],
                address=link_address("device"),
                port=port + index % case.processes("device"),
                spare_buffer=allowances.spare_buffer(self._plan, node),
                client_folder=self._lab.scratch,
                clients=tunnels,
            )
            for index in range(case.processes(node))
            for tunnels in [case.clients_of(index) if node == "device" else [index]]
        ]

    def configure(self) -> None:
        files = {
            self._config_name(node, end): openvpn.config(self._case, end)
            for node, ends in self._ends.items()
            for end in ends
        }
        for tunnel in range(self._case.tunnels if self._case.keying == "tls" else 0):
            files[openvpn.client_name(tunnel)] = f"ifconfig-push {flow_address('peer', tunnel)} 255.255.0.0\n"
        self._lab.write(files)

    def _config_name(self, node: str, end: openvpn.End) -> str:
        return f"{self._plan.lane}{node}-{end.tunnel}.conf"

    def launch(self, node: str) -> None:
        lab, plan, ends = self._lab, self._plan, self._ends[node]
        launches = [
            Launch(
                f"OpenVPN {end.tunnel + 1} on the {plan.place(node)}",
                plan.slot_of(node, end.tunnel),
                [lab.backend.program(lab.build_of(plan)), "--config", "stdin"],
                plan.host_cores_of(node, end.tunnel, lab.spec.host_cores),
                plan.nodes[node].mask,
                stdin=lab.path(self._config_name(node, end)),
            )
            for end in ends
        ]
        self._started |= {process: (node, end) for process, end in zip(lab.launch(launches), ends, strict=True)}

    def await_start(self, node: str) -> None:
        if self._started:
            self._await_log(openvpn.LISTENING if node == "device" else openvpn.KEYED[str(self._case.keying)])

    def _await_log(self, pattern: str) -> None:
        usually_done = time.monotonic() + _USUAL_START_SECONDS

        def arrived() -> bool:
            waiting = self._lab.lacking(self.processes, pattern)
            if waiting and time.monotonic() > usually_done:
                self.check_running(self._lab.states(self.processes))
            return not waiting

        if not interruption.wait_until(arrived, allowances.patience_seconds(self._plan)):
            stuck = self._lab.lacking(self.processes, pattern) or self.processes
            complaint = self._complaint(stuck[0])
            # Among many handshakes at once, one now and then goes astray, and would wait a minute to try again.
            error = RetryableError if "TLS Error" in complaint else DoesNotWork
            if self._case.fragments == "dropped" and self._case.path_mtu < _LARGEST_HANDSHAKE_PACKET:
                raise BrokenPath("the handshake's packets outgrow path_mtu, and their fragments are lost")
            raise error(f"{stuck[0].name} hung while starting: {complaint}")

    def _complaint(self, process: Process) -> str:
        return openvpn.complaint(self._lab.logs([process])[process])

    def check_running(self, states: Mapping[Process, str]) -> None:
        for process in self.processes:
            if process not in states:
                reason = self._lab.fatal_signal(process) or self._complaint(process)
                raise DoesNotWork(f"{process.name} ended early: {reason}")
            if states[process] == "T":
                raise Stall(f"{process.name} hung: it was stopped", [self._plan.lane])

    def check_paths(self, when: str) -> None:
        """Ping through every path."""
        case, plan = self._case, self._plan
        interval = max(_SHORTEST_PING_SECONDS, plan.round_trip_seconds / 2)
        deadline = round(allowances.patience_seconds(plan))
        pings = [
            shlex.join(
                ping.ping_arguments(flow_address("peer", path), flow_address("device", path), interval, 1, deadline)
            )
            for path in range(case.paths)
        ]
        shell = self._lab.slots[plan.traffic_slot("peer")]
        if "silent" in shell.run(f"{' && '.join(pings)} || echo silent"):
            self.check_running(self._lab.states(self.processes))
            raise DoesNotWork(f"no traffic passed through the tunnel {when}; OpenVPN may have hung")

    def verify(self) -> None:
        """Proves that they carry traffic as asked."""
        self.check_paths("after it started")
        remarks: set[str] = set()
        for process, log in self._lab.logs(self.processes).items():
            remarks.update(openvpn.verify_log(log, self._case, self._started[process][1]))
        masks = {process: self._plan.nodes[node].mask for process, (node, _) in self._started.items()}
        self._verify_masks({process: mask for process, mask in masks.items() if mask})
        self.remarks = sorted(remarks)

    def _verify_masks(self, masks: Mapping[Process, Mapping[str, str]]) -> None:
        environments = self._lab.read(f"/proc/{process.pid}/environ" for process in masks) if masks else {}
        for process, mask in masks.items():
            found = environments[f"/proc/{process.pid}/environ"].split("\0")
            if any(f"{name}={value}" not in found for name, value in mask.items()):
                raise SampleError(f"{process.name} ran without its instruction-set mask")

    def compressor_share(self, node: str) -> float | None:
        """How much of what this node sent was offered to its compressor. A TLS server does not tell."""
        asked = [process for process, (owner, _) in self._started.items() if owner == node]
        if not self._case.compresses or (node == "device" and self._case.keying == "tls"):
            return None
        self._lab.send("USR2", self._lab.states(asked))
        if not interruption.wait_until(
            lambda: not self._lab.lacking(asked, "^END"), allowances.patience_seconds(self._plan)
        ):
            raise SampleError(f"OpenVPN on the {node} hung: it printed no statistics")
        counters = [openvpn.statistics(log) for log in self._lab.logs(asked).values()]
        read = sum(counter.get("TUN/TAP read", 0) for counter in counters)
        return sum(counter.get("pre-compress", 0) for counter in counters) / max(1, read)
