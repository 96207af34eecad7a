"""A sample's round trips, and its call's jitter and loss. One that is mostly the lab's own is left out."""

import math
import statistics
from collections.abc import Sequence
from itertools import pairwise

import numpy

from weaklink.emulation import allowances, queues
from weaklink.emulation.plan import Plan
from weaklink.measure import limits
from weaklink.measure.reading import Reading
from weaklink.results.sample import Sample
from weaklink.scenario.case import NODES, other, sender

_STEADY_WITHIN = 1.2  # of a sample's last round trips to its first
_FEWEST_TO_TELL = 6
_OVERFLOW_THAT_SHOWS = 0.001
NO_CPU_QUEUE_NOTE = "here the lab cannot emulate the queue in front of a full CPU, so a call's figures are not given"
_GROWING_NOTE = "the queue here is a TCP socket's, which grows for minutes, so a call's figures are not given"
_DEEP_NOTE = "these queues hold seconds, and take longer to fill than the lab waits, so a call's figures are not given"
_UNANSWERED_NOTE = "the call got no answers under this load, so it has no delay"
_OVERFLOW_NOTE = "the lab's bursts overflowed a socket, so a call's figures are not given; raise net.core.rmem_max"

Answers = Sequence[tuple[int, float]]  # each one's number, and its round trip in milliseconds


def add_idle_latency(sample: Sample, reading: Reading) -> None:
    sample.idle_rtt_ms = statistics.median(reading.round_trips_ms)
    if reading.plan.case.emulated and reading.plan.case.tunnels:
        sample.notes.append("this is the link's delay, and this host's time for a packet; no CPU's own is emulated")


def add_loaded_latency(sample: Sample, reading: Reading) -> None:
    plan = reading.plan
    if plan.limited:
        sample.longest_stall_ms = max(quota.longest_stall_ms for quota in plan.quotas.values()) / plan.time_scale
    if not (plan.case.call or (reading.round_trips_ms and _has_steady_udp_queue(reading))):
        return
    if reason := _why_none_holds(sample, reading):
        sample.notes += [reason] if plan.case.call else []
        return
    if not any(answers[1:] for answers in reading.pings):
        sample.call_loss_percent = None if plan.limited else 100
        sample.notes.append(_UNANSWERED_NOTE)
        return
    paths = _in_real_time(sample, reading)
    times = [time for answers in paths for _, time in answers]
    sample.loaded_rtt_ms = statistics.median(times)
    sample.loaded_rtt_p90_ms, sample.loaded_rtt_p99_ms = numpy.percentile(times, [90, 99]).tolist()
    if plan.case.call:
        steps = [abs(later - earlier) for answers in paths for (_, earlier), (_, later) in pairwise(sorted(answers))]
        sample.call_jitter_ms, sample.call_loss_percent = statistics.fmean(steps), 100 * _lost_share(reading)
    if sample.longest_stall_ms:
        _leave_out_pauses(sample, sample.longest_stall_ms, is_call=plan.case.call)


def _has_steady_udp_queue(reading: Reading) -> bool:
    """Without a call, the lab does not wait for a queue to fill. TCP's never has; UDP's may have."""
    times = [time for _, time in reading.pings[0]]
    if reading.plan.case.traffic != "udp" or len(times) < _FEWEST_TO_TELL:
        return False
    third = len(times) // 3
    return reading.plan.limited and statistics.median(times[-third:]) <= _STEADY_WITHIN * statistics.median(
        times[:third]
    )


def _why_none_holds(sample: Sample, reading: Reading) -> str | None:
    plan = reading.plan
    if plan.capacity and sample.bottleneck == plan.capacity.node:
        return NO_CPU_QUEUE_NOTE
    if _waits_in_a_growing_socket(plan, sample.bottleneck):
        return _GROWING_NOTE
    if sample.bottleneck != "unknown" and not queues.fills_in_time(plan):
        return _DEEP_NOTE
    return _OVERFLOW_NOTE if limits.overflow_share(reading) > _OVERFLOW_THAT_SHOWS else None


def _waits_in_a_growing_socket(plan: Plan, bottleneck: str | None) -> bool:
    """Behind a receiver's full CPU; or behind a link that UDP overloads, since no queue's length slows UDP down."""
    case = plan.case
    if case.proto != "tcp":
        return False
    if plan.limited:
        return bottleneck in [other(sender(way)) for way in case.directions]
    return case.traffic == "udp" and not case.sndbuf and bottleneck not in NODES


def _in_real_time(sample: Sample, reading: Reading) -> list[Answers]:
    """A queue before a CPU drains as much faster on the box as the corrected rate is higher."""
    plan, wire = reading.plan, 1000 * reading.plan.round_trip_seconds
    faster = plan.slow_motion * (sample.pace_correction or 1) if plan.limited else plan.time_scale
    return [
        [(number, wire / plan.time_scale + (time - wire) / faster) for number, time in path] for path in reading.pings
    ]


def _lost_share(reading: Reading) -> float:
    """Of the packets whose answer was due. The last ones may still have been on their way."""
    interval_ms = 1000 * allowances.ping_interval_seconds(reading.plan)
    on_their_way = math.ceil(max(reading.round_trips_ms) / interval_ms) + 1
    due = sum(
        max(sent - on_their_way, *(number for number, _ in answers), 0)
        for sent, answers in zip(reading.pings_sent, reading.pings, strict=True)
    )
    return max(0, 1 - len(reading.round_trips_ms) / due)


def _leave_out_pauses(sample: Sample, pause_ms: float, *, is_call: bool) -> None:
    """A packet waits out half a pause on average, and an unlucky one all of it. All that meet a full queue are lost."""
    sample.call_jitter_ms = sample.call_loss_percent = None
    names = ["jitter", "loss"]
    if (sample.loaded_rtt_p90_ms or 0) < 2 * pause_ms:
        sample.loaded_rtt_p90_ms = sample.loaded_rtt_p99_ms = None
        names.insert(0, "worst delays")
    if (sample.loaded_rtt_ms or 0) < pause_ms:
        sample.loaded_rtt_ms = None
        names[0] = "delay"
    if is_call:
        listed = f"{', '.join(names[:-1])} and {names[-1]}"
        sample.notes.append(f"a call's {listed} are not given: they would be mostly the quota's pauses")
