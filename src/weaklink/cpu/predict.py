"""What the profiles say of a case, with no lab."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from weaklink.cpu.load import Texts, load_cpu
from weaklink.cpu.model import EVIDENCE_LEVELS, Cpu, Evidence
from weaklink.cpu.payload import Payload, built_in_payload, file_payload
from weaklink.cpu.stock import stock_case
from weaklink.scenario.case import BUILT_IN_PAYLOADS, HOST, NODES, Case, sender
from weaklink.scenario.values import NO_LIMIT

SHAPED_SHARE = 0.9  # of a line; a shaper must stay below it, or the queue would form in the modem again


class Catalogue:
    """The profiles and payloads that cases name, loaded at once so that a bad file shows before any lab starts."""

    def __init__(self, cases: Collection[Case], files: Mapping[str, Path] | None = None, stored: Texts = None) -> None:
        names = dict.fromkeys(name for case in cases for name in (case.cpu, case.peer_profile))
        files = files or {}
        self.cpus: dict[str, Cpu] = {}
        loaded: dict[Path | str, Cpu] = {}  # many paths may lead to one file, which is read once
        for name in (name for name in names if name != HOST):
            if first := loaded.get(source := files.get(name, name)):
                self.cpus[name] = replace(first, name=name)
            else:
                self.cpus[name] = loaded[source] = load_cpu(name, files, stored)
        read_payload = cache(file_payload)
        self.payloads = {
            name: built_in_payload(name) if name in BUILT_IN_PAYLOADS else read_payload(files[name])
            for name in {case.payload for case in cases}
        }
        self.published_mbit_s = {
            case: rate
            for name, cpu in self.cpus.items()
            for series in reversed(cpu.file.tunnels)
            if series.use != "context" and not series.borrowed
            for case, rate in series.cases(name)
        }

    def with_parents(self, names: Collection[str] | None = None) -> Iterator[Cpu]:
        """Yields its CPUs, or those of them that are named, and all that they borrow from."""
        for first in (cpu for name, cpu in self.cpus.items() if names is None or name in names):
            cpu: Cpu | None = first
            while cpu:
                yield cpu
                cpu = cpu.parent


@dataclass(frozen=True, slots=True)
class NodePrediction:
    cores: int  # that the case can use
    seconds_per_byte: float  # of payload, on one of them
    instructions: frozenset[str]
    bond_factor: float = 1  # what a bond's acknowledgements add to that

    @property
    def bits_s(self) -> float:
        return 8 * self.cores / self.seconds_per_byte

    @property
    def stock_seconds_per_byte(self) -> float:
        """The lab measures what a bond adds, so its quotas must leave that out."""
        return self.seconds_per_byte / self.bond_factor


@dataclass(frozen=True, slots=True)
class Prediction:
    case: Case
    payload: Payload
    nodes: Mapping[str, NodePrediction]  # those with a profile; none for the bare link, which is a baseline
    link_bits_s: Mapping[str, float]  # by the node that sends
    evidence: Evidence | None
    stock: Case  # what the rate stands for

    @property
    def is_emulated(self) -> bool:
        """Whether it runs under a CPU's limit. A quota would not slow ping's lone packets, so ping does not."""
        return bool(self.nodes) and self.case.traffic != "ping"

    @property
    def is_stock(self) -> bool:
        """Then, with the stock OpenVPN and while a CPU is the limit, the lab's figure is this one by construction."""
        return bool(self.nodes) and replace(self.case, link_rate=None) == self.stock

    @property
    def bits_s(self) -> float:
        """What the CPUs manage with stock settings, whatever the link carries."""
        return min((node.bits_s for node in self.nodes.values()), default=math.inf)

    @property
    def stock_bits_s(self) -> float:
        return min((node.bits_s * node.bond_factor for node in self.nodes.values()), default=math.inf)


def predict(case: Case, catalogue: Catalogue | None = None) -> Prediction:
    """Without a catalogue, the case may name only what is shipped."""
    catalogue = catalogue or Catalogue([case])
    payload = catalogue.payloads[case.payload]
    cpus = {
        node: catalogue.cpus[name]
        for node, name in zip(NODES, (case.cpu, case.peer_profile), strict=True)
        if name != HOST
    }
    ports = [case.link_rate] if case.link_rate else [cpu.port for cpu in cpus.values()] or [NO_LIMIT]
    usable = 1e6 * (1 if case.queueing == "fifo" else SHAPED_SHARE)
    link = {"device": min(port.up for port in ports) * usable, "peer": min(port.down for port in ports) * usable}
    if not (cpus and case.tunnels):
        return Prediction(case, payload, {}, link, None, case)

    # Clients with different ciphers are taken to move equal amounts.
    tunnels = (
        [replace(case, cipher=each, client_ciphers=None) for each in case.ciphers] if case.client_ciphers else [case]
    )

    def cost(node: str, direction: str) -> float:
        return sum(cpus[node].seconds_per_byte(each, payload, direction) for each in tunnels) / len(tunnels)

    cores = {node: min(case.processes(node), cpu.cores) for node, cpu in cpus.items()}
    # A profile's figure is the slower node's. Between equals, that is the one which sends.
    sending = {node: cost(node, "send") for node in cpus}
    slower = max(cpus, key=lambda node: (sending[node] / cores[node], node == sender(case.directions[0])))
    figure = cpus[slower].typical_figure
    stock = stock_case(case, figure.but(direction=_seen_by(slower, figure.direction)))
    nodes = {
        node: NodePrediction(cores[node], sending[node] if way == "send" else cost(node, way), cpu.instructions)
        for node, cpu in cpus.items()
        for way in [_seen_by(node, stock.direction)]
    }
    for node, cpu in cpus.items() if case.layout == "bond" else ():
        plain = cpu.seconds_per_byte(stock, payload, _seen_by(node, stock.direction))
        nodes[node] = replace(nodes[node], bond_factor=nodes[node].seconds_per_byte / plain)
    found = [
        cpu.evidence(each.but(direction=_seen_by(node, case.direction)), payload)
        for node, cpu in cpus.items()
        for each in tunnels
    ]
    weakest = max((each.level for each in found), key=EVIDENCE_LEVELS.index)
    evidence = Evidence(weakest, "; ".join(dict.fromkeys(each.note for each in found if each.note)))
    return Prediction(case, payload, nodes, link, evidence, stock)


def _seen_by(node: str, direction: str) -> str:
    return direction if node == "device" else {"send": "receive", "receive": "send"}.get(direction, direction)
