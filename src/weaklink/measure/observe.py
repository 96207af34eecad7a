"""One attempt at a plan: start its lanes, load them, and read them over the same stretch of time."""

import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from weaklink import interruption
from weaklink.emulation.allowances import patience_seconds, warm_up_seconds
from weaklink.emulation.plan import Plan
from weaklink.errors import RetryableError
from weaklink.lab.running import Lab, Process
from weaklink.measure.delay_line import DelayLine
from weaklink.measure.flows import Flows
from weaklink.measure.reading import Reading
from weaklink.measure.tunnels import Tunnels
from weaklink.scenario.case import NODES, sender
from weaklink.tools.counters import Span

_WATCH_SECONDS = 2.5  # between looks for a dead process, each of which takes CPU time from the traffic
_LAST_CHECK_SECONDS = 0.025  # before the end, so that the traffic can make up for the CPU time that it takes
_OVERSLEPT_SECONDS, _SLEPT = 1, "the host slept during the sample"
_WAITS = 3  # steps that can each take a plan's whole patience while traffic runs
# Fresh ports, for tunnels and for flows, keep the last attempt's stray packets out of the next.
_PORTS = itertools.cycle([(11_000 + 100 * turn, 20_000 + 200 * turn) for turn in range(50)])
_Part = DelayLine | Tunnels | Flows


def observe(lab: Lab, plan: Plan, seconds: float) -> Reading:
    lab.schedule(limited=plan.on_one_core)
    for lane in plan.lanes:
        for node in NODES:
            lab.check_mask(lane.slot_of(node, 0), lane.nodes[node].mask)
    # iperf3 opens a UDP flow with one datagram each way, and hangs if either is lost.
    lab.wire(plan, with_loss=plan.case.traffic != "udp")
    tunnel_port, flow_port = next(_PORTS)
    longest = seconds + warm_up_seconds(plan) + _WAITS * patience_seconds(plan)
    all_tunnels = [Tunnels(lab, lane, tunnel_port) for lane in plan.lanes]
    all_flows = [Flows(lab, lane, flow_port, seconds, longest) for lane in plan.lanes]
    line = DelayLine(lab, plan)
    parts: list[_Part] = [line, *all_tunnels, *all_flows]
    try:
        line.start()
        _start(all_tunnels)
        span = _load(lab, plan, line, all_tunnels, all_flows, seconds)
        for tunnels in all_tunnels if plan.is_pair else all_tunnels[:1]:
            tunnels.check_paths("at the end of the sample")
        own, *twins = (
            Reading(
                lane,
                span,
                flows.results(span.seconds),
                flows.pings(),
                {way: tunnels.compressor_share(sender(way)) for way in lane.case.directions},
                tunnels.remarks,
                lab.methods(lane.lane),
                1 if lane.on_one_core else len(lab.spec.host_cores),
                pings_sent=flows.pings_sent() if lane.case.call else [],
            )
            for lane, tunnels, flows in zip(plan.lanes, all_tunnels, all_flows, strict=True)
        )
        return replace(own, twin=twins[0] if twins else None)
    finally:
        lab.kill([process for part in reversed(parts) for process in part.processes])


def _start(all_tunnels: Sequence[Tunnels]) -> None:
    """Lanes start side by side. Peers go second, as a packet sent to a closed port would cost a second's wait."""
    for tunnels in all_tunnels:
        tunnels.configure()
    for node, step, tunnels in itertools.product(NODES, (Tunnels.launch, Tunnels.await_start), all_tunnels):
        step(tunnels, node)


def _get_ready(all_tunnels: Sequence[Tunnels], all_flows: Sequence[Flows]) -> None:
    """None of this minds whether the quotas hold yet."""
    for flows in all_flows:
        flows.start_servers()
    for tunnels in all_tunnels:
        tunnels.verify()
    for flows in all_flows:
        flows.await_servers()


def _load(
    lab: Lab, plan: Plan, line: DelayLine, all_tunnels: Sequence[Tunnels], all_flows: Sequence[Flows], seconds: float
) -> Span:
    """The quotas are written once, since each write refills them.

    That is before traffic starts: the lab outweighs its neighbours, so unlimited traffic would starve Docker.
    """
    parts: list[_Part] = [line, *all_tunnels, *all_flows]
    quotas = {slot: quota for lane in plan.lanes for slot, quota in lane.quotas.items()}
    with lab.limits(quotas, meanwhile=lambda: _get_ready(all_tunnels, all_flows), lift_slowly=True):
        for step, flows in itertools.product((Flows.start_clients, Flows.await_connections), all_flows):
            step(flows)
        if plan.case.traffic == "udp" and plan.case.link_loss.percent:
            interruption.sleep(plan.round_trip_seconds + 2 * plan.period_seconds)
            lab.wire(plan, with_loss=True)
        _sleep(warm_up_seconds(plan))
        for flows in all_flows:
            flows.start_pings()
        reported = [lane.lane for lane in plan.lanes] if plan.is_pair else [plan.lane]
        first = lab.snapshot(reported)
        ends_at = time.monotonic() + seconds
        while (left := ends_at - time.monotonic()) > _WATCH_SECONDS:
            _sleep(_WATCH_SECONDS)
            _check_running(lab, parts)
        _sleep(left - _LAST_CHECK_SECONDS)
        running = _check_running(lab, parts)
        _sleep(ends_at - time.monotonic())
        span = Span(first, lab.snapshot(reported))
        lab.send("TERM", [process for flows in all_flows for process in flows.processes if process in running])
        for flows in all_flows:
            flows.await_exit()
    if abs(span.seconds - seconds) > _OVERSLEPT_SECONDS + seconds:  # the engine's machine may sleep on its own
        raise RetryableError(_SLEPT)
    return span


def _sleep(seconds: float) -> None:
    """By the wall clock, which alone runs on while a laptop sleeps. Whatever ended meanwhile is not to blame."""
    began = time.time()
    interruption.sleep(seconds)
    if time.time() - began > max(0, seconds) + _OVERSLEPT_SECONDS:
        raise RetryableError(_SLEPT)


def _check_running(lab: Lab, parts: Sequence[_Part]) -> Mapping[Process, str]:
    states = lab.states([process for part in parts for process in part.processes])
    for part in parts:
        part.check_running(states)
    return states
