"""Real labs that outlive a command, so that the next test need not start its own."""

from contextlib import ExitStack
from dataclasses import replace

from weaklink.lab import locks
from weaklink.lab.choice import BackendChoice
from weaklink.measure.real_labs import RealLabs, RealObserver

_EMULATED_CORES = {"device": 4, "peer": 1}


class _SharedLab(RealObserver):
    def close(self):
        if not self.is_whole():
            self.remove()

    def remove(self):
        super().close()
        self.slots.clear()


class SharedLabs(RealLabs):
    """Keeps a stock lab for each host core. Any other lab is started and removed as usual."""

    def __init__(self, backend):
        super().__init__(BackendChoice(backend))
        self._kept, self._ending = {}, ExitStack()
        self.label = self._ending.enter_context(locks.run_label())

    def start(self, spec):
        fits = all(count <= _EMULATED_CORES[node] for node, count in spec.emulated_cores.items())
        if spec.build or spec.base_build or not fits:
            return super().start(spec)
        own = spec.host_cores[0]
        if own not in self._kept or not self._kept[own].slots:
            cores = (own, *(core for core in self.backend.host_cores().threads if core != own))
            shared = replace(spec, run=self.label, host_cores=cores, emulated_cores=_EMULATED_CORES)
            self._kept[own] = _SharedLab(self.backend, shared)
        return self._kept[own]

    def stray_processes(self):
        """Returns what a test left running in them."""
        slots = [slot for lab in self._kept.values() for slot in lab.slots.values()]
        return [line for slot in slots for line in slot.run("jobs").splitlines() if "Running" in line]

    def close(self):
        with self._ending:
            for lab in self._kept.values():
                lab.remove()
