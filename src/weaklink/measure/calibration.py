"""What a case's work costs on this host, from short runs of the stock OpenVPN at default settings.

It need only be near: it sizes the quotas, and the pace tunnel corrects for what it got wrong.
"""

import hashlib
import math
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, replace

from weaklink.cpu.mask import mask_for
from weaklink.cpu.payload import Payload
from weaklink.cpu.quota import quota_for
from weaklink.errors import SampleError
from weaklink.lab.backend import NODES, PACE_LANE
from weaklink.measure.calibration_cache import CalibrationCache, HostCost
from weaklink.measure.overload import observe_loaded
from weaklink.measure.pace import pace_setup, stock_twin
from weaklink.measure.proof import verify
from weaklink.measure.rig import Rig
from weaklink.measure.setup import NodeSetup
from weaklink.scenario.algorithms import is_aead
from weaklink.scenario.case import Case

_BASE_CIPHER, _BASE_DIGEST = "AES-128-CBC", "SHA1"
_SHARE = 0.2  # of a host core: about what a case gets, since short bursts cost more per packet than long ones
_SECONDS = 0.6
SECONDS_PER_PROBE = 0.9


@dataclass(frozen=True)
class Probe:
    """One calibration: a stock case, run with the emulated CPUs' instructions masked."""

    case: Case
    payload: Payload
    instructions: Mapping[str, frozenset[str]]  # by limited node

    @property
    def name(self) -> str:
        return "/".join(filter(None, (self.case.cipher, self.case.auth)))

    @property
    def key(self) -> str:
        case, content = self.case, self.payload.content
        payload = hashlib.sha256(content).hexdigest()[:12] if content else self.payload.kind
        masks = (f"{node}:{'+'.join(sorted(sets))}" for node, sets in self.instructions.items())
        words = (self.name, case.compression, payload, case.keying, case.role, case.traffic, case.datagram_bytes)
        flows = f"{case.streams} flows" if case.streams > 1 else None
        return " ".join(map(str, filter(None, (*words, flows, case.direction, case.dev, *masks))))


def probes_for(case: Case, payload: Payload, instructions: Mapping[str, frozenset[str]]) -> list[tuple[Probe, float]]:
    """The probes whose costs, weighted so, add up to this case's. Ciphers and digests add up too."""
    weights: dict[tuple[str, str | None], float] = defaultdict(float)
    for cipher in case.ciphers:
        if is_aead(cipher):
            weights[cipher, None] += 1
        else:
            weights[cipher, _BASE_DIGEST] += 1
            weights[_BASE_CIPHER, case.auth] += 1
            weights[_BASE_CIPHER, _BASE_DIGEST] -= 1
    return [
        (Probe(replace(stock_twin(case), cipher=cipher, auth=auth), payload, instructions), weight / case.tunnels)
        for (cipher, auth), weight in weights.items()
        if weight
    ]


class Calibration:
    """Shared by a run's workers."""

    def __init__(self, cache: CalibrationCache) -> None:
        self._cache = cache
        self._lock = threading.Lock()
        self.used: dict[str, HostCost] = {}

    def lacks(self, probe: Probe) -> bool:
        return probe.key not in self._cache.costs

    def measure(self, probe: Probe, rig: Rig) -> None:
        cost = _calibrate(rig, probe)
        with self._lock:
            self._cache.put(probe.key, cost)

    def cost(self, probes: Iterable[tuple[Probe, float]], rig: Rig) -> HostCost:
        terms = []
        for probe, weight in probes:
            if self.lacks(probe):
                self.measure(probe, rig)
            self.used[probe.key] = self._cache.costs[probe.key]
            terms.append([(part * weight, part) for part in astuple(self.used[probe.key])])
        # A noisy term that is taken away must not bring the sum near zero.
        sums = (
            max(sum(term for term, _ in part), min(cost for _, cost in part) / 2) for part in zip(*terms, strict=True)
        )
        return HostCost(*sums)


def _calibrate(rig: Rig, probe: Probe) -> HostCost:
    nodes = dict.fromkeys(NODES, NodeSetup()) | {
        node: NodeSetup(1, quota_for(_SHARE), mask_for(instructions, rig.facts["machine"]))
        for node, instructions in probe.instructions.items()
    }
    try:
        (observation,) = observe_loaded(rig, [pace_setup(probe.case, probe.payload, nodes, math.inf)], _SECONDS)
        verify(observation)
        traffic = sum(observation.seconds_per_byte(node, f"{PACE_LANE}{node}-lan") for node in NODES)
        return HostCost(observation.seconds_per_byte("device"), observation.seconds_per_byte("peer"), traffic)
    except SampleError as error:
        raise SampleError(f"in calibration, {error}") from None
