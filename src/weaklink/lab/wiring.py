"""Runs the scripts in netns/ inside a lab, skipping those whose arguments have not changed."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from weaklink.lab.backend import NODES
from weaklink.lab.control import Control
from weaklink.resources import data_folder
from weaklink.scenario.case import Case

SIDE = {"device": 1, "peer": 2}
DEVICE_ADDRESS = "10.0.0.1"
_LINK_NETWORK = "10.0.0.0/24"
DEFAULT_QUEUE_PACKETS = 500


def other(node: str) -> str:
    return "peer" if node == "device" else "device"


def flow_address(node: str, path: int) -> str:
    return f"10.{SIDE[node]}.{path}.2"


def traffic_host(case: Case, node: str) -> str:
    """The namespace in which traffic begins or ends on a node's side."""
    return f"{node}-lan" if case.role == "router" else node


def process_count(case: Case, node: str) -> int:
    return 1 if node == "device" and case.layout == "server" else case.tunnels


@dataclass(frozen=True)
class Shaping:
    """One direction of the link, as the lab runs it."""

    bits_s: float = math.inf
    burst_bytes: int = 0
    queue_bytes: int = 0
    delay_seconds: float = 0
    loss_percent: float = 0

    def arguments(self) -> tuple[int, ...]:
        rate = 0 if math.isinf(self.bits_s) else round(self.bits_s)
        return (
            rate,
            self.burst_bytes,
            self.queue_bytes,
            round(self.delay_seconds * 1e6),
            round(self.loss_percent * 1e4),
        )


def install_scripts(control: Control) -> None:
    control.write({script.name: script.read_text() for script in data_folder("netns").glob("*.sh")})


class Wiring:
    """Of one lane. Slots are named here without the lane."""

    def __init__(self, control: Control, lane: str) -> None:
        self._control, self._lane = control, lane
        self._applied: dict[tuple[str, str], tuple[object, ...]] = {}
        self._said: dict[tuple[str, str], str] = {}
        self._apply("link", {"device": ("wan", f"{DEVICE_ADDRESS}/24", self._pid("peer"))})
        self._apply("link", {"peer": ("wan", "10.0.0.2/24")})

    def wire(self, case: Case, window: int, acks: str, queue: int) -> None:
        nodes, ends = {}, {}
        for node in NODES:
            sides = SIDE[node], SIDE[other(node)]
            lan = [self._pid(f"{node}-lan")] if case.role == "router" else []
            bond = "yes" if case.layout == "bond" else "no"
            nodes[node] = (
                *sides,
                case.dev or "tun",
                process_count(case, node),
                case.paths,
                _inner_mtu(case),
                queue,
                bond,
                *lan,
            )
            ends[traffic_host(case, node)] = (
                *sides,
                window,
                acks,
                *(_way(case, node, path) for path in range(case.paths)),
            )
        if self._apply("node", nodes):
            for key in [key for key in self._said if key[0] == "endpoint"]:
                del self._said[key]
                self._applied.pop(key, None)
        self._apply("endpoint", ends)

    def set_transport(self, acks: str) -> None:
        self._apply("transport", dict.fromkeys(NODES, ("wan", _LINK_NETWORK, acks)))

    def shape(self, path_mtu: int, outgoing: Mapping[str, Shaping]) -> None:
        self._apply("shape", {node: ("wan", path_mtu, *shaping.arguments()) for node, shaping in outgoing.items()})

    def methods(self) -> dict[str, str]:
        """What the scripts chose, such as {"bond": "nftables"}."""
        lines = [line for said in self._said.values() for line in said.splitlines()]
        return dict(line.split(": ", 1) for line in lines if line.startswith(("bond: ", "impairment: ", "sack: ")))

    def _pid(self, slot: str) -> int:
        return self._control.lab.slots[self._lane + slot].pid

    def _apply(self, script: str, arguments: Mapping[str, tuple[object, ...]]) -> bool:
        if all(self._applied.get((script, slot)) == words for slot, words in arguments.items()):
            return False
        for slot in arguments:
            self._applied.pop((script, slot), None)  # a script that fails leaves nothing known
        path = self._control.path(f"{script}.sh")
        commands = {self._lane + slot: shlex.join(["sh", path, *map(str, words)]) for slot, words in arguments.items()}
        said = self._control.run_each(commands)
        for slot, words in arguments.items():
            self._applied[script, slot], self._said[script, slot] = words, said[self._lane + slot]
        return True


def _inner_mtu(case: Case) -> int:
    return (case.tun_mtu or 1500) if case.tunnels else case.path_mtu


def _way(case: Case, node: str, path: int) -> str:
    if case.role == "router":
        return f"lan{path}" if case.dev == "tap" else f"lan{path}@10.{SIDE[node]}.{path}.1"
    if case.tunnels == 0:
        return f"wan@10.0.0.{SIDE[other(node)]}"
    return "bond" if case.layout == "bond" else f"vpn{min(path, process_count(case, node) - 1)}"
