"""Runs iperf3 and ping across a wired lab."""

import shlex
import time
from collections.abc import Mapping

from weaklink import interruption
from weaklink.emulation import allowances, tcp
from weaklink.emulation.layout import flow_address
from weaklink.emulation.plan import Plan
from weaklink.errors import RetryableError, SampleError, Unsupported
from weaklink.lab.running import Lab, Launch, Process
from weaklink.measure.stalls import Stall
from weaklink.scenario.case import other, sender
from weaklink.tools import iperf3, kernel, ping

_DEFAULT_BUFFER_LIMIT, _LARGEST_USEFUL_BUFFER = 212_992, 2**22  # the first is Linux's net.core.rmem_max
_SHORTEST_INTERVAL_SECONDS, _MOST_INTERVALS = 0.1, 100  # the first is iperf3's least
_USUAL_START_SECONDS = 0.2  # only after this is it worth looking for a dead process
_FEW_FLOWS = 2  # the processes of more take a noticeable time to end, one after another
# Writes whole blocks, for ever: iperf3 stops at end of file, and shrinks its block after a short read.
_FEEDER = 'exec >"$1"; while dd if="$2" bs="$3" count="$4" status=none; do :; done'
_WHOLE_IN_A_PIPE_BYTES = 4096  # a longer datagram may be read in part, and iperf3 then crashes


class Flows:
    def __init__(self, lab: Lab, plan: Plan, port: int, seconds: float, longest_seconds: float) -> None:
        on_the_nodes = plan.case.role == "endpoint"  # so from the image under test
        self._version = iperf3.parse_version(lab.tools(lab.build_of(plan) if on_the_nodes else None).iperf3 or "")
        self._reads_files = iperf3.reads_payload_files(self._version, plan.case.traffic)
        if self._reads_files and plan.payload.content and (plan.case.datagram_bytes or 0) > _WHOLE_IN_A_PIPE_BYTES:
            if plan.case.compresses:
                raise Unsupported(
                    f"this iperf3 cannot put such a payload in datagrams of over {_WHOLE_IN_A_PIPE_BYTES} bytes. "
                    "Give smaller datagram_bytes"
                )
            self._reads_files = False  # only a compressor could tell
        self._longest_seconds = round(longest_seconds)  # a flow that nobody stops ends by itself
        self._lab, self._plan, self._case = lab, plan, plan.case
        self.processes: list[Process] = []
        self._iperfs: dict[tuple[str, int, str], Process] = {}
        self._ping: list[Process] = []
        self._flows: dict[tuple[str, int], iperf3.Flow] = {}
        if self._case.traffic != "ping":
            buffer = self._buffer_bytes()
            for direction in self._case.directions:
                for path in range(self._case.paths):
                    self._flows[direction, path] = self._flow(direction, path, port + len(self._flows), seconds, buffer)

    def _buffer_bytes(self) -> int | None:
        window = allowances.window_bytes(self._plan)
        if self._case.traffic == "udp":
            return self._largest_buffer()
        if window < allowances.UNSCALED_WINDOW:
            return window or None
        # While a receive buffer grows, Linux acknowledges every segment, which slows the tunnel by a third.
        return 2 * window if window == allowances.UNSCALED_WINDOW or 2 * window <= self._largest_buffer() else None

    def _largest_buffer(self) -> int:
        limits = self._lab.read(f"/proc/sys/net/core/{name}mem_max" for name in "rw").values()
        return min(_LARGEST_USEFUL_BUFFER, *(int(limit or _DEFAULT_BUFFER_LIMIT) for limit in limits))

    def _flow(self, direction: str, path: int, port: int, seconds: float, buffer: int | None) -> iperf3.Flow:
        plan, case = self._plan, self._case
        payload_file = "/dev/zero" if plan.payload.kind == "zero" else None
        if plan.payload.content:
            payload_file = self._lab.path(f"{plan.lane}feed-{direction}-{path}")
        return iperf3.Flow(
            version=self._version,
            source=flow_address(sender(direction), path),
            target=flow_address(other(sender(direction)), path),
            port=port,
            streams=case.streams,
            longest_seconds=self._longest_seconds,
            interval_seconds=max(_SHORTEST_INTERVAL_SECONDS, round(seconds / _MOST_INTERVALS, 1)),
            datagram_bytes=case.datagram_bytes,
            offered_bits_s=plan.offered_bits_s.get(direction, 0) / case.paths,
            buffer_bytes=buffer,
            # They keep CPU time steady, but overflow a short queue, and would be a call's jitter in a full one.
            in_bursts=not (plan.capacity or case.impaired or (case.link_rate and not plan.limited)),
            congestion_control=tcp.congestion_control(plan),
            tcp_block_bytes=allowances.block_bytes(plan, direction),
            payload_file=payload_file if self._reads_files else None,
        )

    def start_servers(self) -> None:
        if self._plan.payload.content and self._flows and self._reads_files:
            self._start_feeders()
        self._start_iperfs("server")

    def await_servers(self) -> None:
        self._await_sockets("tcp", "listening", 1)

    def start_clients(self) -> None:
        self._start_iperfs("client")

    def await_connections(self) -> None:
        control_connections = 0 if self._case.traffic == "udp" else 1
        self._await_sockets(self._case.traffic, "connected", self._case.streams + control_connections)
        if self._case.datagram_bytes and self._case.compresses and not self._reads_files:
            self._fill_datagrams(self._plan.payload.datagram(self._case.datagram_bytes))

    def _fill_datagrams(self, datagram: bytes) -> None:
        """Writes it over the one that each of iperf3's streams sends again and again."""
        lab, name = self._lab, f"{self._plan.lane}datagram"
        lab.write({name: datagram})
        senders = [str(process.pid) for (_, _, end), process in self._iperfs.items() if end == "sender"]
        script = shlex.join(["sh", lab.path("fill-datagrams.sh"), lab.path(name), str(self._case.streams), *senders])
        patience = allowances.patience_seconds(self._plan)
        if not interruption.wait_until(lambda: "filled" in lab.hub.run(script), patience):
            raise RetryableError("iperf3 could not be given its payload")

    def _start_feeders(self) -> None:
        content, lab = self._plan.payload.content, self._lab
        name = f"payload-{self._plan.payload.digest[:16]}"
        if lab.hub.run(f"test -e {shlex.quote(lab.path(name))} || echo missing"):
            lab.write({name: content})
        pipes = shlex.join(str(flow.payload_file) for flow in self._flows.values())
        lab.hub.run(f"rm -f {pipes} && mkfifo {pipes}")
        self.processes += lab.launch(
            [
                Launch(
                    f"{self._plan.lane}feeder {direction} {path}",
                    f"{self._plan.lane}{sender(direction)}-lan",
                    [
                        *("sh", "-c", _FEEDER, "feeder", str(flow.payload_file), lab.path(name)),
                        *(str(flow.block_bytes), str(len(content) // flow.block_bytes)),
                    ],
                )
                for (direction, path), flow in self._flows.items()
            ]
        )

    def _node(self, direction: str, flow: iperf3.Flow, role: str) -> str:
        return sender(direction) if flow.roles[role] == "sender" else other(sender(direction))

    def _start_iperfs(self, role: str) -> None:
        launches = {}
        for (direction, path), flow in self._flows.items():
            node, end = self._node(direction, flow, role), flow.roles[role]
            slot = self._plan.traffic_slot(node) if self._case.role == "router" else self._plan.slot_of(node, path)
            name = f"iperf3 {end} {path + 1} on the {self._plan.place(node)} side"
            launches[direction, path, end] = Launch(name, slot, iperf3.arguments(flow, role))
        started = self._lab.launch(list(launches.values()))
        self._iperfs |= zip(launches, started, strict=True)
        self.processes += started

    def _await_sockets(self, protocol: str, state: str, each: int) -> None:
        """Looks at the servers' socket tables, since connecting to one would use up its single test."""
        slots = self._lab.slots
        servers = {flow.port: self._node(way, flow, "server") for (way, _), flow in self._flows.items()}
        tables = {node: f"/proc/{slots[self._plan.traffic_slot(node)].pid}/net/{protocol}" for node in servers.values()}
        usually_done = time.monotonic() + _USUAL_START_SECONDS

        def arrived() -> bool:
            texts = self._lab.read(tables.values())
            ports = {node: kernel.local_ports(texts[table], state) for node, table in tables.items()}
            if all(ports[node].count(port) >= each for port, node in servers.items()):
                return True
            if time.monotonic() > usually_done:
                self.check_running(self._lab.states(self.processes))
            return False

        if self._flows and not interruption.wait_until(arrived, allowances.patience_seconds(self._plan)):
            raise RetryableError("iperf3 hung while starting")

    def start_pings(self) -> None:
        plan, interval = self._plan, allowances.ping_interval_seconds(self._plan)
        if self._flows and plan.traffic_slot("device") in plan.quotas:
            return  # an endpoint's twin would pay for ping itself, which the case does not
        size = allowances.CALL_BYTES if plan.case.call else None
        self._ping = self._lab.launch(
            [
                Launch(
                    f"{plan.lane}ping {path + 1}",
                    plan.traffic_slot("device"),
                    ping.ping_arguments(flow_address("device", path), flow_address("peer", path), interval, size=size),
                )
                for path in range(self._case.paths)
            ]
        )
        self.processes += self._ping

    def check_running(self, states: Mapping[Process, str]) -> None:
        for process in self._iperfs.values():
            if states.get(process) == "T":
                raise Stall(f"{process.name} hung: it was stopped", [self._plan.lane])
        # One end's death ends the other, and the one that left no report is the cause.
        ended = self._lab.logs([process for process in self._iperfs.values() if process not in states])
        for process in sorted(ended, key=lambda process: len(ended[process])):
            reason = self._lab.fatal_signal(process) or iperf3.complaint(ended[process])
            raise SampleError(f"{process.name} ended early: {reason}")

    def await_exit(self) -> None:
        if not self._lab.wait_for_exit(self._iperfs.values(), allowances.patience_seconds(self._plan)):
            raise RetryableError("iperf3 hung: it did not end when told to")

    def results(self, seconds: float) -> list[iperf3.FlowResult]:
        logs, results = self._lab.logs(self._iperfs.values()), []
        crowded = len(self._flows) > _FEW_FLOWS
        for direction, path in self._flows:
            reports = {
                end: iperf3.parse_report(logs[self._iperfs[direction, path, end]]) for end in ("receiver", "sender")
            }
            received, sent = (iperf3.last_window(report, seconds, ended_late=crowded) for report in reports.values())
            results.append(iperf3.FlowResult(direction, path, received, sent, reports))
        return results

    def pings(self) -> list[list[tuple[int, float]]]:
        logs = self._lab.logs(self._ping).values() if self._ping else [""] * self._case.paths
        return list(map(ping.answers, logs))

    def pings_sent(self) -> list[int]:
        return list(map(ping.count_sent, self._lab.logs(self._ping).values()))
