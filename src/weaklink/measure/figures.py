"""Turns a reading into a sample's figures."""

import math
import statistics
from collections.abc import Mapping
from itertools import pairwise

import numpy

from weaklink.emulation import allowances
from weaklink.measure import limits
from weaklink.measure.reading import WILD, Reading
from weaklink.measure.stalls import Stall
from weaklink.results.sample import Details, Sample, TwinCosts
from weaklink.results.statistics import fairness
from weaklink.scenario.case import NODES, other, sender


def sample_from(reading: Reading) -> Sample:
    plan, sample = reading.plan, _raw(reading)
    sample.notes = list(reading.remarks)
    sample.bond_method, sample.delay_method = reading.methods.bond, reading.methods.delay
    if plan.case.tunnels:
        sample.device_cpu_percent, sample.peer_cpu_percent = (
            100 * limits.core_use(reading, node) * (plan.nodes[node].excess if plan.link_bound else 1) for node in NODES
        )
        sample.device_throttled_percent, sample.peer_throttled_percent = (
            100 * max(map(reading.span.throttled_share, plan.core_slots(node))) for node in NODES
        )
    if plan.case.traffic == "ping":
        _add_latency(sample, reading)
        sample.notes += ["a quota does not slow a lone packet, so this is the host's round trip"] * plan.limited
        return sample
    sample.bottleneck = limits.bottleneck(reading)
    _add_throughput(sample, reading, limits.corrections(reading, sample.bottleneck))
    _add_latency(sample, reading)
    if quota := plan.nodes["device"].quota:
        sample.device_share = (
            quota.share * plan.time_scale * reading.drift.get("device", 1) / plan.nodes["device"].excess
        )
    if (twin := reading.twin) and not plan.is_pair:
        sample.cost_against_stock = {
            node: reading.seconds_per_byte(node) / twin.seconds_per_byte(node) for node in reading.drift
        }
    if plan.case.traffic == "tcp":
        _add_tcp(sample, reading)
    sample.notes += _doubts(reading, sample.bottleneck)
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


def _add_throughput(sample: Sample, reading: Reading, corrections: Mapping[str, float]) -> None:
    plan, case, received = reading.plan, reading.plan.case, reading.received_bits_s()
    senders = [sender(way) for way in case.directions]
    scales = {way: plan.time_scale * correction / 1e6 for way, correction in corrections.items()}
    rates = {way: reading.received_bits_s(way) * scale for way, scale in scales.items()}
    sample.mbit_s, sample.send_mbit_s, sample.receive_mbit_s = (
        sum(rates.values()),
        rates.get("send"),
        rates.get("receive"),
    )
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
    if math.isfinite(min(plan.link_bits_s.values())):
        sample.link_percent = 100 * max(limits.link_use(reading, way) * each for way, each in corrections.items())
        sample.link_mbit_s = sum(plan.link_bits_s[node] for node in senders) * plan.time_scale / 1e6
    if case.datagram_bytes:
        sample.packets_s = sample.mbit_s * 1e6 / 8 / case.datagram_bytes
        sample.loss_percent = 100 * max(0, 1 - received / max(1, reading.sent_bits_s()))
    if case.tunnels:
        inner, outer = (
            sum(reading.span.volume(plan.lane + node, name, sent=True).bytes for node in senders)
            for name in ("vpn", "wan")
        )
        sample.wire_ratio = outer / max(1, inner)
    if shares := [share for share in reading.compressor_share.values() if share is not None]:
        sample.compressor_percent = 100 * statistics.mean(shares)


def _add_tcp(sample: Sample, reading: Reading) -> None:
    receivers = [reading.plan.traffic_slot(other(sender(way))) for way in reading.plan.case.directions]
    segments, reordered = (
        sum(reading.span.count(slot, name) for slot in receivers) for name in ("Tcp:InSegs", "TcpExt:TCPOFOQueue")
    )
    sample.tcp_window_bytes = allowances.window_bytes(reading.plan) or None
    sample.retransmits = sum(flow.sent.retransmits for flow in reading.flows)
    sample.reordered_percent = 100 * reordered / max(1, segments)


def _add_latency(sample: Sample, reading: Reading) -> None:
    """Behind a window that the lab has fixed, a round trip is only that window ÷ the rate, so it is not given."""
    plan, wire = reading.plan, 1000 * reading.plan.round_trip_seconds
    # A queue before a CPU drains as much faster on the box as the corrected rate is higher.
    faster = plan.slow_motion * (sample.pace_correction or 0) if sample.bottleneck in NODES else plan.time_scale
    calls = [
        [(number, wire / plan.time_scale + (time - wire) / faster) for number, time in path] for path in reading.pings
    ]
    times = [time for answers in calls for _, time in answers]
    if times and plan.case.traffic == "ping":
        sample.idle_rtt_ms = statistics.median(times)
    elif times and not allowances.window_bytes(plan):
        sample.loaded_rtt_ms = statistics.median(times)
        sample.loaded_rtt_p90_ms, sample.loaded_rtt_p99_ms = numpy.percentile(times, [90, 99]).tolist()
    if plan.case.call and any(answers[1:] for answers in calls):
        steps = [abs(later - earlier) for answers in calls for (_, earlier), (_, later) in pairwise(sorted(answers))]
        sample.call_jitter_ms = statistics.fmean(steps)
        if plan.limited and sample.bottleneck in NODES:
            sample.notes.append(
                "the quota's pauses add to the jitter, and blur any delay that is shorter than they are"
            )
        # Those after the last answer may still have been on their way.
        sample.call_loss_percent = 100 * (1 - len(times) / sum(max(answers)[0] for answers in calls if answers))
    if plan.limited:
        sample.longest_stall_ms = max(quota.longest_stall_ms for quota in plan.quotas.values()) / plan.time_scale


def _doubts(reading: Reading, bottleneck: str) -> list[str]:
    plan = reading.plan
    if bottleneck == "host" and reading.drifted(WILD):
        return ["the host's speed kept changing, so this figure may be far off"]
    if bottleneck == "host" and plan.limited:
        return ["the host was too busy to give the lab its CPU time, so this figure may be low"]
    if reading.methods.sack:
        return ["this kernel cannot turn SACK off for a bond, so this figure may be low; use Linux 5.18 or later"]
    spared = [plan.lane + node for node in NODES if allowances.spare_buffer(plan, node)]
    dropped = any(reading.span.count(host, "Udp:RcvbufErrors") for host in spared)
    if dropped and plan.limited and (plan.case.rcvbuf is None or plan.case.call):
        return ["the lab's bursts overflowed a socket buffer, so this figure may be low; raise net.core.rmem_max"]
    return []
