"""Checks a reading against what was asked for. Logs and masks are checked as tunnels start."""

import math

from weaklink.emulation import allowances
from weaklink.errors import QuotaNotHeld, SampleError
from weaklink.measure.reading import Reading
from weaklink.scenario.algorithms import DIGEST_BYTES
from weaklink.scenario.case import NODES, other, sender

_MOST_FRAMING_BYTES = 90  # per packet on the link, beside the digest
_FLOOD_FACTOR, _FLOOD_SLACK_BITS_S = 3, 10e6  # a sender that was held up may catch up in bursts; a flood is far more
_SMALLEST_COMPRESSIBLE_PACKET = 300
# These margins are wide: they are there to catch a lab that is wired wrongly, not to judge a figure.
_QUOTA_SLACK, _TICKS_SECONDS = 1.05, 0.02
_LEAST_CROSSING, _EDGE_BURSTS = 0.8, 1.5
_LEAST_DELAY = 0.85
_DELAY_SLACK_MS = 2  # wirefilter reads its clock in whole milliseconds
_COMPRESSIBLE, _SHRUNK = 0.8, 0.9  # size after ÷ size before


def verify(reading: Reading) -> None:
    _verify_quotas(reading)
    _verify_delay(reading)
    if reading.plan.case.traffic == "ping":
        if not reading.round_trips_ms:
            raise SampleError("no ping was answered; give the sample more seconds")
        return
    if reading.plan.case.call and not all(reading.pings_sent):
        raise SampleError("the call sent nothing; give the sample more seconds")
    for direction in reading.plan.case.directions:
        _verify_offer(reading, direction)
        _verify_crossing(reading, direction)
        if reading.plan.case.compresses:
            _verify_compression(reading, direction)
    if reading.twin:
        verify(reading.twin)


def _verify_quotas(reading: Reading) -> None:
    span, quotas = reading.span, reading.plan.quotas
    for slot in (slot for node in NODES for slot in reading.plan.core_slots(node)):
        for snapshot in (span.first, span.last):
            if (found := snapshot.cpu[slot].quota) != quotas.get(slot):
                raise QuotaNotHeld(f"the quota of {slot} read back as {found}, not {quotas.get(slot)}")
    for slot, quota in quotas.items():
        # A window can catch one period more than its share, and the kernel enforces only at its ticks.
        allowed = quota.share * span.seconds * _QUOTA_SLACK + 2 * quota.quota_us / 1e6 + _TICKS_SECONDS
        if span.cpu_seconds(slot) > allowed:
            raise QuotaNotHeld(f"{slot} used {span.cpu_share(slot):.0%} of a core under a quota of {quota.share:.0%}")


def _verify_delay(reading: Reading) -> None:
    least_ms = 1000 * (reading.plan.round_trip_seconds - 2 * reading.plan.jitter_seconds)
    if (shortest := min(reading.round_trips_ms, default=math.inf)) < _LEAST_DELAY * least_ms - _DELAY_SLACK_MS:
        raise SampleError(f"a round trip took {shortest:.3g} ms, on a link whose delay alone is {least_ms:.3g} ms")


def _verify_offer(reading: Reading, direction: str) -> None:
    offered, sent = reading.plan.offered_bits_s.get(direction, math.inf), reading.sent_bits_s(direction)
    if sent > _FLOOD_FACTOR * offered + _FLOOD_SLACK_BITS_S:
        raise SampleError(f"iperf3 sent {sent / 1e6:.3g} Mbit/s of UDP when asked for {offered / 1e6:.3g}")


def _verify_crossing(reading: Reading, direction: str) -> None:
    span, receiver = reading.span, reading.plan.lane + other(sender(direction))
    claimed = reading.received_bits_s(direction) / 8 * span.seconds
    # The two are read over slightly different stretches of time, and on a lossy link a burst can fall between them.
    bursts = sum(flow.received.fullest_interval_bytes for flow in reading.flows if flow.direction == direction)
    least = _LEAST_CROSSING * claimed - _EDGE_BURSTS * bursts - allowances.UNSCALED_WINDOW
    delivered = span.volume(receiver, "vpn" if reading.plan.case.tunnels else "wan", sent=False).bytes
    if delivered < least or (least > 0 and not span.volume(receiver, "wan", sent=False).bytes):
        raise SampleError(f"iperf3 received {claimed:.0f} bytes, but only {delivered} crossed the tunnel")


def _verify_compression(reading: Reading, direction: str) -> None:
    span, plan, node = reading.span, reading.plan, reading.plan.lane + sender(direction)
    inner, outer = span.volume(node, "vpn", sent=True), span.volume(node, "wan", sent=True)
    if inner.bytes <= _SMALLEST_COMPRESSIBLE_PACKET * inner.packets:
        return
    if reading.compressor_share[direction] == 0:
        raise SampleError("OpenVPN did not compress what it sent")
    framing = max(inner.packets, outer.packets) * (_MOST_FRAMING_BYTES + DIGEST_BYTES[plan.case.auth or "SHA256"])
    if plan.payload.ratio < _COMPRESSIBLE and outer.bytes - framing > _SHRUNK * inner.bytes:
        raise SampleError(f"compression did not shrink the payload: {inner.bytes} bytes became {outer.bytes}")
