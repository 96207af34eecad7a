"""Keeps what work costs on this host between runs."""

import contextlib
import hashlib
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass

from weaklink.errors import HostError
from weaklink.files import cache_folder, write_file

_METHOD = 2  # raise this when a change to the lab moves the costs
_MAX_AGE_SECONDS = 30 * 86400


@dataclass(frozen=True)
class HostCost:
    """CPU seconds per payload byte."""

    device: float
    peer: float
    traffic: float  # iperf3 on the LAN hosts, and whatever feeds it

    def of(self, node: str) -> float:
        return self.device if node == "device" else self.peer

    @property
    def total(self) -> float:
        return self.device + self.peer + self.traffic


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


class CalibrationCache:
    def __init__(self, host_and_build: Mapping[str, str], say: Callable[[str], None]) -> None:
        self._path = cache_folder() / f"calibration-{_digest([_METHOD, host_and_build])}.json"
        self._started = time.time()
        self.costs: dict[str, HostCost] = {}
        if problem := self._merge_stored():
            say(f"The cached calibration is {problem}, so it is made anew.")

    def _merge_stored(self) -> str | None:
        try:
            stored = json.loads(self._path.read_text())
            content = stored["content"]
            if stored["checksum"] != _digest(content):
                return "damaged"
            if not -86400 < time.time() - content["started"] < _MAX_AGE_SECONDS:
                return "stale"
            self.costs = {key: HostCost(**cost) for key, cost in content["costs"].items()} | self.costs
            self._started = content["started"]
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError):
            return "damaged"
        return None

    def put(self, key: str, cost: HostCost) -> None:
        self.costs[key] = cost
        self._merge_stored()  # another run may have added to it
        content = {"started": self._started, "costs": {key: asdict(cost) for key, cost in self.costs.items()}}
        with contextlib.suppress(HostError):  # without a cache, the next run just calibrates again
            write_file(self._path, json.dumps({"checksum": _digest(content), "content": content}, indent=1))
