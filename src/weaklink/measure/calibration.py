"""Measures what stock cases cost on this host, and keeps that between runs."""

import contextlib
import hashlib
import json
import statistics
import threading
import time
from collections import deque
from dataclasses import asdict, replace

from weaklink.cpu.predict import Prediction
from weaklink.emulation.host_cost import HostCost, calibration_key, stock_cases
from weaklink.emulation.layout import TWIN_LANE
from weaklink.emulation.planning import calibration_plan
from weaklink.errors import HostError, InputError, SampleError
from weaklink.files import cache_folder
from weaklink.measure.attempts import take_reading
from weaklink.measure.labs import Observer
from weaklink.outputs import write_own_file
from weaklink.scenario.case import NODES
from weaklink.streams import say
from weaklink.tools.host_facts import Build

CALIBRATION_SECONDS = 0.6  # for each stock case
_METHOD = 4  # raise this when a change to the lab moves the costs
_STALE = 2.5  # beyond this drift, costs are measured again
_REMEMBERED_READINGS = 3  # the fewest whose median ignores a wild one
_DAY_SECONDS, _MOST_DAYS = 86400, 30


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


class Calibration:
    """Of one host, backend and stock build. A run's samplers share it."""

    def __init__(self, lab: Observer, stock_build: Build) -> None:
        host = replace(lab.host_facts, cores=None, cores_used=(), engine=None)
        stock = [asdict(each) for each in (host, replace(lab.tools(None), weaklink=None), stock_build)]
        self._path = cache_folder() / f"calibration-{_digest([_METHOD, stock])}.json"
        self._started, self._lock = time.time(), threading.Lock()
        self.costs: dict[str, HostCost] = {}
        # What this run measured already holds the host's present drift, so it is compared apart from the rest.
        self._fresh: set[str] = set()
        self._drift = {fresh: deque([1.0], maxlen=_REMEMBERED_READINGS) for fresh in (False, True)}
        if problem := self._merge_stored():
            say(f"The cached calibration is {problem}, so it is made anew.")

    def missing(self, prediction: Prediction) -> list[Prediction]:
        return [stock for stock, _ in stock_cases(prediction) if calibration_key(stock) not in self.costs]

    def drift(self, prediction: Prediction) -> float:
        """How the host has lately compared with these costs."""
        with self._lock:
            return statistics.median(self._readings(prediction))

    def learn(self, lab: Observer, prediction: Prediction, drift: float) -> None:
        if 1 / _STALE <= drift <= _STALE:
            with self._lock:
                self._readings(prediction).append(drift)
            return
        with contextlib.suppress(SampleError):  # the old costs still serve, since the twin corrects them
            for stock, _ in stock_cases(prediction):
                self.measure(lab, stock)
            self._drift[True] = deque([1.0], maxlen=_REMEMBERED_READINGS)

    def _readings(self, prediction: Prediction) -> deque[float]:
        return self._drift[all(calibration_key(stock) in self._fresh for stock, _ in stock_cases(prediction))]

    def measure(self, lab: Observer, stock: Prediction) -> None:
        """In the twin's lane, which has the stock OpenVPN in every lab."""
        try:
            reading = take_reading(lab, calibration_plan(stock, lab.host), CALIBRATION_SECONDS)
            traffic = sum(reading.seconds_per_byte(node, f"{TWIN_LANE}{node}-lan") for node in NODES)
            cost = HostCost(reading.seconds_per_byte("device"), reading.seconds_per_byte("peer"), traffic)
        except SampleError as error:
            raise SampleError(f"in calibration, {error}") from None
        with (
            self._lock,
            contextlib.suppress(HostError, InputError),
        ):  # without a cache, the next run just calibrates again
            self.costs[calibration_key(stock)] = cost
            self._fresh.add(calibration_key(stock))
            self._merge_stored()  # another run may have added to it
            content = {"started": self._started, "costs": {key: asdict(each) for key, each in self.costs.items()}}
            write_own_file(self._path, json.dumps({"checksum": _digest(content), "content": content}, indent=1))

    def _merge_stored(self) -> str | None:
        try:
            stored = json.loads(self._path.read_text())
            content = stored["content"]
            if stored["checksum"] != _digest(content):
                return "damaged"
            if not -1 < (time.time() - content["started"]) / _DAY_SECONDS < _MOST_DAYS:
                return "stale"
            self.costs |= {key: HostCost(**cost) for key, cost in content["costs"].items() if key not in self.costs}
            self._started = content["started"]
        except FileNotFoundError:
            return None
        except (OSError, ValueError, KeyError, TypeError):
            return "damaged"
        return None
