"""When a reading ran as asked, and its rate is still the lab's own and not the case's."""

import statistics

from weaklink.emulation import allowances, tcp
from weaklink.emulation.plan import Plan
from weaklink.errors import Unsupported, Withheld
from weaklink.measure import limits
from weaklink.measure.correction import LARGEST_CORRECTION, is_within_bounds
from weaklink.measure.reading import Reading
from weaklink.scenario.case import NODES

_UNSTRETCHED_SECONDS = {"TcpExt:DelayedACKs": 0.04, "TcpExt:TCPLossProbes": 0.005}  # by what counts their ends
_MOST_SPARED = 0.08  # of a sample's time
_BUSY_WIREFILTER = 0.8  # of a host core
_SHORT_ROUND_TRIP_MS = 10  # a busy wirefilter adds up to a millisecond
_MOST_OVERRUN = 1.1  # the measured round trip ÷ the link's own
_OVERFLOW_THAT_SLOWS_TCP = 0.0001
_LEAST_CORE_USE = 0.5  # from less, what a full core carries would be a guess
_RAISE_BUFFERS = "Run: sudo sysctl -w net.core.rmem_max=16777216"


def disturbance(reading: Reading) -> str | None:
    """Returns why it should be taken again, if it should."""
    plan = reading.plan
    is_host_full = plan.capacity and limits.bottleneck(reading) == "host"
    if unstretched_waits_show(reading) or (is_host_full and tcp.waiting_flows(plan)):
        return (
            "with this loss or buffer, TCP's timers need the lab to run in real time, and this host cannot keep up. "
            "Give a slower link_rate"
        )
    if reading.starved or is_host_full or _idled_for_no_reason(reading):
        return "the host was too busy to give the lab its CPU time. Stop other work, or try --slow-motion"
    if not is_within_bounds(reading):
        return f"the host's speed kept changing by more than {LARGEST_CORRECTION:g} times. Stop other work"
    return None


def _idled_for_no_reason(reading: Reading) -> bool:
    """With nothing in the case to hold its traffic back, only a pause of the host leaves a shaper idle."""
    plan = reading.plan
    return bool(plan.capacity) and not _may_hold_itself_back(plan) and limits.bottleneck(reading) == "unknown"


def _may_hold_itself_back(plan: Plan) -> bool:
    case = plan.case
    if case.sndbuf or case.rcvbuf or case.link_queue or allowances.short_queues(case):
        return True
    has_tcp = "tcp" in (case.traffic, case.proto)  # UDP slows down for neither a delay nor a loss
    return has_tcp and (case.impaired or case.layout == "bond" or allowances.fills_queues(plan))


def unstretched_waits_show(reading: Reading) -> bool:
    """Whether slow motion spared TCP much time, at those of its timers that cannot be stretched."""
    plan, span = reading.plan, reading.span
    if not (flows := tcp.waiting_flows(plan) * len(plan.case.directions)):
        return False
    # Slow motion also makes such waits rarer, and then no counter shows them.
    if plan.capacity and plan.time_scale > 1 and tcp.waits_often(plan.case) and not limits.full_shapers(reading):
        return True
    hosts = {plan.lane + node if plan.case.proto == "tcp" else plan.traffic_slot(node) for node in NODES}
    waited = sum(span.count(host, name) * seconds for host in hosts for name, seconds in _UNSTRETCHED_SECONDS.items())
    return waited / flows * (plan.time_scale - 1) > _MOST_SPARED * span.seconds


def verify_trust(reading: Reading) -> None:
    """Raises where taking it again at once would not help."""
    plan = reading.plan
    if plan.case.traffic == "ping":
        return
    limit = limits.bottleneck(reading)
    if reading.methods.sack and plan.case.layout == "bond" and limit == "unknown":
        raise Unsupported("an emulated bond needs nftables, to turn SACK off. Try: sudo modprobe nf_tables")
    if _has_waited_out_its_own_losses(reading):
        raise Withheld(
            f"the lab's own bursts made TCP lose packets and wait, so the CPU was never full. {_RAISE_BUFFERS}"
        )
    is_tcps_own = limit in ("unknown", "link") and len(limits.full_shapers(reading)) < len(plan.case.directions)
    if is_tcps_own and not plan.limited and limits.overflow_share(reading) > _OVERFLOW_THAT_SLOWS_TCP:
        raise Withheld(f"the lab's own bursts overflowed a socket. {_RAISE_BUFFERS}")
    verify_delay_line(reading)
    if limit == "unknown" and _has_a_free_wirefilter(reading) and _is_short_delay_overrun(reading):
        raise Withheld("without netem, this host cannot keep so short a delay under load. Give a longer link_delay")


def verify_its_limit(reading: Reading) -> None:
    """For the reading that gives the figure. An earlier one may still show that this CPU has time to spare."""
    plan = reading.plan
    if plan.on_one_core and (node := limits.bottleneck(reading)) in NODES and tcp.pays_for_its_sender(plan.case, node):
        raise Unsupported(
            f"the {node}'s CPU is the limit, and the lab cannot time one that receives UDP through a tunnel over TCP. "
            "Give your line's link_rate to see if it keeps up, or let the box send to peer_cpu: host"
        )


def _has_waited_out_its_own_losses(reading: Reading) -> bool:
    """Under quotas and without SACK, the case itself loses nothing, and each loss costs a time-out."""
    if allowances.acks(reading.plan) != "plain" or not any(flow.sent.retransmits for flow in reading.flows):
        return False
    return limits.core_use(reading, limits.busiest_node(reading)) < _LEAST_CORE_USE


def verify_delay_line(reading: Reading) -> None:
    """One that is overloaded also drops so much that traffic stalls."""
    if not _has_a_free_wirefilter(reading) or (limit := limits.bottleneck(reading)) == "link":
        return
    if limit == "host" or max(reading.span.cpu_share(reading.plan.lane + node) for node in NODES) > _BUSY_WIREFILTER:
        raise Withheld("without netem, this host cannot delay so many packets. Give a slower link_rate")


def _has_a_free_wirefilter(reading: Reading) -> bool:
    """No slow motion keeps it within the host's means."""
    return reading.methods.delay == "wirefilter" and not reading.plan.on_one_core


def _is_short_delay_overrun(reading: Reading) -> bool:
    """Where TCP is the limit, its rate falls as the round trip grows. Pings over TCP also wait in its socket."""
    plan, times = reading.plan, reading.round_trips_ms
    longest_ms = 1000 * (plan.round_trip_seconds + 2 * plan.jitter_seconds)
    is_short = longest_ms < _SHORT_ROUND_TRIP_MS and plan.case.proto != "tcp"
    return is_short and bool(times) and statistics.median(times) > _MOST_OVERRUN * longest_ms
