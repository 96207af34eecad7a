"""Runs wirefilter, which makes a link's delay where the kernel has no netem."""

from collections.abc import Mapping

from weaklink import interruption
from weaklink.emulation import allowances
from weaklink.emulation.plan import Plan
from weaklink.errors import SampleError, Unsupported, quoted
from weaklink.lab.running import Lab, Launch, Process
from weaklink.scenario import framing
from weaklink.scenario.case import NODES, Case

_LARGEST_MTU = 2032  # it cuts longer frames short
_MOST_ROUNDING = 0.1  # of a delay; it counts whole milliseconds
_STARTED = "starting"
_CURE = "This kernel has no netem, which could. Try: sudo modprobe sch_netem"


def _largest_packet(case: Case) -> int:
    if case.proto != "udp":
        return case.path_mtu
    return min(case.path_mtu, framing.outer_bytes(case, case.tun_mtu or framing.DEFAULT_TUN_MTU))


class DelayLine:
    """A process at each end, in the node's own slot, which has no quota. With netem or no delay, there is none."""

    def __init__(self, lab: Lab, plan: Plan) -> None:
        self._lab, self._plan = lab, plan
        self.processes: list[Process] = []

    def start(self) -> None:
        lab, plan = self._lab, self._plan
        if lab.methods(plan.lane).delay != "wirefilter":
            return
        delay_ms, jitter_ms = 1000 * plan.round_trip_seconds / 2, 1000 * plan.jitter_seconds
        if _largest_packet(plan.case) > _LARGEST_MTU:
            raise Unsupported(f"wirefilter cannot delay packets of over {_LARGEST_MTU} bytes. {_CURE}")
        if any(abs(round(each) - each) > _MOST_ROUNDING * each for each in (delay_ms, jitter_ms)):
            raise Unsupported(f"wirefilter cannot delay by a fraction of a millisecond. {_CURE}")
        command = ["sh", lab.path("delay-line.sh"), str(round(delay_ms)), str(round(jitter_ms))]
        self.processes = lab.launch(
            [Launch(f"wirefilter at the {node}", plan.lane + node, [*command, lab.path(node)]) for node in NODES]
        )

        def has_started() -> bool:
            self.check_running(lab.states(self.processes))
            return not lab.lacking(self.processes, _STARTED)

        if not interruption.wait_until(has_started, allowances.patience_seconds(plan)):
            raise SampleError("wirefilter hung while starting")

    def check_running(self, states: Mapping[Process, str]) -> None:
        for process in self.processes:
            if process not in states:
                reason = self._lab.fatal_signal(process) or quoted(self._lab.logs([process])[process].strip())
                raise SampleError(f"{process.name} ended early: {reason}")
