"""Turns a reading into a sample's figures."""

import math
import statistics

from weaklink.emulation import allowances, tcp
from weaklink.measure import latency, limits
from weaklink.measure.correction import scale, wire_ratios
from weaklink.measure.reading import Reading
from weaklink.measure.stalls import Stall
from weaklink.results.sample import Details, Sample, TwinCosts
from weaklink.results.statistics import fairness
from weaklink.scenario.case import NODES, other, sender


def sample_from(reading: Reading) -> Sample:
    plan, sample = reading.plan, _raw(reading)
    sample.notes = list(reading.remarks)
    sample.bond_method, sample.delay_method = reading.methods.bond, reading.methods.delay
    if plan.case.traffic == "ping":
        latency.add_idle_latency(sample, reading)
        return sample
    sample.bottleneck = limits.bottleneck(reading)
    _add_throughput(sample, reading)
    _add_link_use(sample, reading)
    latency.add_loaded_latency(sample, reading)
    if plan.case.tunnels:
        _add_cpu_use(sample, reading)
    if plan.case.traffic == "tcp":
        _add_tcp(sample, reading)
    return sample


def stalled_sample(stall: Stall, lane: str) -> Sample:
    """It has no figure. It counts against a lane only if no other stalled with it."""
    lanes = stall.reading.lanes if stall.reading else []
    sample = next((_raw(each) for each in lanes if each.plan.lane == lane), Sample())
    sample.kept, sample.stalled, sample.notes = False, list(stall.lanes) == [lane], [str(stall)]
    return sample


def _raw(reading: Reading) -> Sample:
    plan, span = reading.plan, reading.span
    details = Details(
        seconds=span.seconds,
        reading_seconds=round(max(span.first.took_seconds, span.last.took_seconds), 4),
        quotas=plan.quotas,
        masks={node: dict(plan.nodes[node].mask) for node in NODES},
        cpu_seconds={slot: round(span.cpu_seconds(slot), 5) for slot in span.last.cpu},
        round_trips_ms=reading.round_trips_ms,
        impairment=reading.methods.loss or reading.methods.delay,
        sack=reading.methods.sack,
    )
    return Sample(
        slow_motion=plan.slow_motion,
        sample_seconds=round(span.seconds, 2),
        iperf3_mbit_s=reading.received_bits_s() / 1e6 if reading.flows else None,
        details=details,
        iperf3=[{"direction": flow.direction, "path": flow.path, **flow.reports} for flow in reading.flows],
    )


def _add_throughput(sample: Sample, reading: Reading) -> None:
    plan, case, received = reading.plan, reading.plan.case, reading.received_bits_s()
    senders = [sender(way) for way in case.directions]
    scales = {way: scale(reading, way) / 1e6 for way in case.directions}
    rates = {way: reading.received_bits_s(way) * scales[way] for way in case.directions}
    sample.mbit_s = sum(rates.values())
    sample.send_mbit_s, sample.receive_mbit_s = rates.get("send"), rates.get("receive")
    sample.pace_correction = sample.mbit_s * 1e6 / received / plan.slow_motion
    if reading.twin and sample.details:
        measured = {node: plan.assumed_cost[node] * drift for node, drift in reading.drift.items()}
        sample.details.twin = TwinCosts(dict(plan.assumed_cost), measured, reading.twin.quota_spent)
    sample.tunnel_mbit_s = [
        sum(flow.received.bits_s * scales[flow.direction] for flow in reading.flows if flow.path == path)
        for path in range(case.paths)
    ]
    if case.paths > 1:
        sample.slowest_tunnel_mbit_s, sample.fairness = min(sample.tunnel_mbit_s), fairness(sample.tunnel_mbit_s)
    if case.datagram_bytes:
        sample.packets_s = sample.mbit_s * 1e6 / 8 / case.datagram_bytes
        sample.loss_percent = 100 * max(0, 1 - received / max(1, reading.sent_bits_s()))
    if case.tunnels and not _both_sockets_grow(reading):
        ends = [(other(node), False) if _holds_some_back(reading, node) else (node, True) for node in senders]
        inner, outer = (
            sum(reading.span.volume(plan.lane + node, name, sent=sent).bytes for node, sent in ends)
            for name in ("vpn", "wan")
        )
        sample.wire_ratio = outer / max(1, inner)
    if shares := [share for share in reading.compressor_share.values() if share is not None]:
        sample.compressor_percent = 100 * statistics.mean(shares)


def _both_sockets_grow(reading: Reading) -> bool:
    """On the host, UDP's surplus piles up at both ends of a tunnel over TCP, so neither counts what the other does."""
    plan = reading.plan
    return plan.case.is_udp_over_tcp and not plan.on_one_core and limits.bottleneck(reading) in (*NODES, "host")


def _holds_some_back(reading: Reading, node: str) -> bool:
    """Whether its shaper may drop some of what it sends, or TCP's socket keep some. That is then counted on arrival.

    Under a quota it is mostly the other way round: what has arrived waits in the socket of a paused OpenVPN.
    """
    plan, case = reading.plan, reading.plan.case
    if plan.limited:
        return limits.keeps_udps_surplus(reading, node)
    can_overflow = math.isfinite(plan.link_bits_s[node]) and bool(case.link_queue or allowances.fills_queues(plan))
    return node in limits.full_shapers(reading) or case.proto == "tcp" or can_overflow


def _add_link_use(sample: Sample, reading: Reading) -> None:
    plan, link = reading.plan, reading.plan.real_link_bits_s
    if math.isinf(min(link.values())):
        return
    if plan.limited:  # the link was open, and the bursts' acknowledgements are fewer than a box would draw
        rates = {"device": sample.send_mbit_s or 0, "peer": sample.receive_mbit_s or 0}
        used = {node: 1e6 * rates[node] * ratio for node, ratio in wire_ratios(reading).items()}
    else:
        used = {node: 8 * reading.wire_bytes(node) / reading.span.seconds * plan.time_scale for node in NODES}
    sample.link_percent = 100 * min(1, max(bits_s / link[node] for node, bits_s in used.items()))
    sample.link_mbit_s = sum(link[sender(way)] for way in plan.case.directions) / 1e6


def _add_cpu_use(sample: Sample, reading: Reading) -> None:
    plan = reading.plan
    use = {node: limits.core_use(reading, node) for node in NODES}
    if plan.capacity:
        carried = min(1, reading.received_bits_s() / plan.expected_bits_s)
        use |= {node: at_capacity * carried for node, at_capacity in plan.capacity.core_use.items()}
    if plan.capacity and tcp.pays_for_its_sender(plan.case, plan.capacity.node):
        sample.notes.append("CPU use is not given: the lab cannot time a CPU that receives UDP over TCP")
    else:
        sample.device_cpu_percent, sample.peer_cpu_percent = (100 * use[node] for node in NODES)
    sample.device_throttled_percent, sample.peer_throttled_percent = (
        100 * max(map(reading.span.throttled_share, plan.core_slots(node))) for node in NODES
    )
    if (device := plan.nodes["device"]).quota:
        sample.device_share = device.quota.share * plan.time_scale * reading.drift.get("device", 1) / device.excess
    if (twin := reading.twin) and not plan.is_pair:
        sample.cost_against_stock = {
            node: reading.seconds_per_byte(node) / twin.seconds_per_byte(node) for node in reading.drift
        }


def _add_tcp(sample: Sample, reading: Reading) -> None:
    plan, span = reading.plan, reading.span
    sample.tcp_window_bytes = allowances.window_bytes(plan) or None
    if plan.on_one_core and plan.case.layout == "bond":  # emulated cores take turns, so the order would be the lab's
        return
    senders = [plan.traffic_slot(sender(way)) for way in plan.case.directions]
    receivers = [plan.traffic_slot(other(sender(way))) for way in plan.case.directions]
    segments, reordered = (
        sum(span.count(slot, name) for slot in receivers) for name in ("Tcp:InSegs", "TcpExt:TCPOFOQueue")
    )
    # A quota's pause makes TCP probe for a loss that never was.
    probes = sum(span.count(slot, "TcpExt:TCPLossProbes") for slot in senders) if plan.limited else 0
    sample.retransmits = max(0, sum(flow.sent.retransmits for flow in reading.flows) - probes)
    sample.reordered_percent = 100 * reordered / max(1, segments)
