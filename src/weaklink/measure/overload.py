"""UDP is measured under about 1.2 times overload, so the rate to offer has to be found first."""

import math
from dataclasses import replace

from weaklink.emulation import queues
from weaklink.emulation.plan import Plan
from weaklink.measure import limits
from weaklink.measure.reading import Reading
from weaklink.scenario import framing
from weaklink.scenario.case import sender

_OVERLOAD = 1.2  # sent ÷ received
_LEAST_OVERLOAD = 1.05
_MOST_OVERLOAD = 1.5
_SLACK_WITH_FRAGMENTS = 0.08  # there, the rate falls as the overload grows
# Where no profile says what to expect. A flood would drop the datagram with which the next flow opens.
_FIRST_GUESS_BITS_S = 200e6
_FIRST_GUESS_DATAGRAMS_S = 18_000
_FRAMING_BYTES = 110  # about what the tunnel and the link add to a datagram
_STEP_UP_NEAR = 1.3
_STEP_UP_BLIND = 2.5
_LARGEST_STEP_DOWN = 8
_FINEST_STEP = 1.1  # still follows a host whose speed drifts


def with_first_offer(plan: Plan) -> Plan:
    case = plan.case
    if not (size := case.datagram_bytes):
        return plan
    pieces = queues.chances_to_be_dropped(plan)
    is_blind = math.isinf(plan.expected_bits_s) and pieces == 1
    guess = min(_FIRST_GUESS_BITS_S, 8 * size * _FIRST_GUESS_DATAGRAMS_S)
    share = (guess if is_blind else plan.expected_bits_s) / len(case.directions)
    payload_per_wire_bit = size / (size * plan.packed_share + pieces * _FRAMING_BYTES)
    offer = {
        way: _OVERLOAD ** (1 / pieces) * min(share, plan.link_bits_s[sender(way)] * payload_per_wire_bit)
        for way in case.directions
    }
    return replace(plan, offered_bits_s=offer, twin=plan.twin and with_first_offer(plan.twin))


class LoadSearch:
    """Overload can lower what arrives, so steps of one size would swing round the load for ever.

    Once a lane's search has turned round, each of its steps is half the last.
    """

    def __init__(self) -> None:
        self._last_step: dict[str, float] = {}  # by lane, as a factor
        self._turned: set[str] = set()

    def with_next_offer(self, reading: Reading) -> Plan:
        """Both directions draw on one CPU, so they move together."""
        step = self._narrowed(reading.plan.lane, _step(reading))
        offer = {way: rate * step for way, rate in reading.plan.offered_bits_s.items()}
        return replace(
            reading.plan, offered_bits_s=offer, twin=self.with_next_offer(reading.twin) if reading.twin else None
        )

    def _narrowed(self, lane: str, step: float) -> float:
        last = self._last_step.get(lane, 1)
        if (step - 1) * (last - 1) < 0:
            self._turned.add(lane)
        if lane in self._turned:
            half = math.sqrt(max(last, 1 / last))
            largest = max(_FINEST_STEP, half)
            # A step up is only a guess, and a small one would never climb back after a collapse.
            step = min(largest, max(half, step)) if step > 1 else max(1 / largest, step)
        self._last_step[lane] = step
        return step


def _step(reading: Reading) -> float:
    if wants_more(reading):
        return _step_up(reading.plan)
    if _overload(reading) < _LEAST_OVERLOAD:  # the sender can go no faster
        return 1
    to_the_aim: float = (_OVERLOAD / _overload(reading)) ** (1 / _pieces_at_a_full_shaper(reading))
    return max(1 / _LARGEST_STEP_DOWN, reading.sent_bits_s() / sum(reading.plan.offered_bits_s.values()) * to_the_aim)


def _step_up(plan: Plan) -> float:
    if (pieces := queues.chances_to_be_dropped(plan)) > 1:  # the first offer was near the shaper's rate
        return float(_OVERLOAD ** (1 / pieces))
    return _STEP_UP_NEAR if math.isfinite(plan.expected_bits_s) else _STEP_UP_BLIND


def _pieces_at_a_full_shaper(reading: Reading) -> int:
    return queues.chances_to_be_dropped(reading.plan) if limits.full_shapers(reading) else 1


def _overload(reading: Reading) -> float:
    return reading.sent_bits_s() * _surviving_share(reading.plan) / max(1, reading.received_bits_s())


def _surviving_share(plan: Plan) -> float:
    """Of the datagrams, after the link's own loss. A tunnel over TCP sends those again."""
    case = plan.case
    if case.proto == "tcp":
        return 1
    return (1 - case.link_loss.percent / 100) ** framing.packets_per_datagram(case, plan.packed_share)


def wants_more(reading: Reading) -> bool:
    """Unless the sender itself can go no faster."""
    return _overload(reading) < _LEAST_OVERLOAD and limits.sender_kept_up(reading)


def is_settled(reading: Reading) -> bool:
    """Whether another try could do no better."""
    if _pieces_at_a_full_shaper(reading) > 1 and _overload(reading) >= _LEAST_OVERLOAD:
        return abs(_overload(reading) - _OVERLOAD) <= _SLACK_WITH_FRAGMENTS
    return is_near_enough(reading)


def is_near_enough(reading: Reading) -> bool:
    return _overload(reading) <= _MOST_OVERLOAD and not wants_more(reading)
