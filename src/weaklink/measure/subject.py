"""A case, together with the profiles and payload that it names."""

import math
from dataclasses import dataclass, replace

from weaklink.cpu.model import EVIDENCE_LEVELS, Cpu, Evidence
from weaklink.cpu.payload import Payload
from weaklink.lab.backend import NODES
from weaklink.lab.wiring import process_count
from weaklink.measure.calibration import Probe, probes_for
from weaklink.measure.pace import stock_twin
from weaklink.scenario import values
from weaklink.scenario.case import Case

_AS_THE_PEER_SEES_IT = {"send": "receive", "receive": "send", "both": "both"}


@dataclass(frozen=True, slots=True)
class Subject:
    case: Case
    payload: Payload
    device: Cpu | None  # None is the host
    peer: Cpu | None

    @property
    def cpus(self) -> dict[str, Cpu]:
        return {node: cpu for node, cpu in zip(NODES, (self.device, self.peer), strict=True) if cpu}

    @property
    def limited(self) -> dict[str, Cpu]:
        """The nodes that get a quota. The bare link is a baseline, and runs under none."""
        return self.cpus if self.case.tunnels else {}

    def cores(self, node: str) -> int:
        return min(process_count(self.case, node), cpu.cores) if (cpu := self.limited.get(node)) else 1

    def _direction(self, node: str) -> str:
        return self.case.direction if node == "device" else _AS_THE_PEER_SEES_IT[self.case.direction]

    @property
    def instructions(self) -> dict[str, frozenset[str]]:
        return {node: cpu.instructions for node, cpu in self.limited.items()}

    def probes(self) -> list[tuple[Probe, float]]:
        return probes_for(self.case, self.payload, self.instructions) if self.limited else []

    def pace_probes(self) -> list[tuple[Probe, float]]:
        return probes_for(stock_twin(self.case), self.payload, self.instructions)

    def seconds_per_byte(self, node: str) -> float:
        """On the profile. Clients with different ciphers are taken to move equal amounts."""
        cpu, direction = self.cpus[node], self._direction(node)
        costs = [cpu.seconds_per_byte(case, self.payload, direction) for case in self._tunnel_cases()]
        return sum(costs) / len(costs)

    def _tunnel_cases(self) -> list[Case]:
        if not self.case.client_ciphers:
            return [self.case]
        return [replace(self.case, cipher=cipher, client_ciphers=None) for cipher in self.case.ciphers]

    def expected_bits_s(self) -> float:
        """What the profiles' own figures add up to, for stock settings."""
        return min((8 * self.cores(node) / self.seconds_per_byte(node) for node in self.limited), default=math.inf)

    def link_bits_s(self) -> dict[str, float]:
        """By the node that sends."""
        rates = [self.case.link_rate] if self.case.link_rate else [cpu.port for cpu in self.cpus.values()]
        down, up = zip(*map(values.down_and_up, rates or [values.UNLIMITED]), strict=True)
        return {"device": min(up) * 1e6, "peer": min(down) * 1e6}

    def evidence(self) -> Evidence | None:
        found = [cpu.evidence(case, self.payload) for cpu in self.limited.values() for case in self._tunnel_cases()]
        if not found:
            return None
        weakest = max((evidence.level for evidence in found), key=EVIDENCE_LEVELS.index)
        return Evidence(weakest, "; ".join(dict.fromkeys(evidence.note for evidence in found if evidence.note)))
