"""UDP is measured under about 1.2 times overload, so the rate to offer has to be found first."""

import math
from collections.abc import Sequence
from dataclasses import replace

from weaklink.measure.observation import Observation
from weaklink.measure.rig import Rig
from weaklink.measure.setup import Setup, sender

_OVERLOAD = 1.2
_ACCEPTED = (1.05, 1.5)
_FIRST_GUESS_BITS_S = 200e6
_PROBE_SECONDS = 0.4
_ATTEMPTS = 7


def observe_loaded(rig: Rig, setups: Sequence[Setup], seconds: float) -> list[Observation]:
    if setups[0].case.traffic != "udp":
        return rig.observe(setups, seconds)
    setups = [replace(setup, offered_bits_s=_first_offer(setup)) for setup in setups]
    near = math.isfinite(setups[0].expected_bits_s)
    for _ in range(_ATTEMPTS):
        observations = rig.observe(setups, seconds if near else min(seconds, _PROBE_SECONDS))
        if near and all(map(_is_settled, observations)):
            return observations
        setups = [replace(each.setup, offered_bits_s=_next_offer(each)) for each in observations]
        near = not any(map(_wants_more, observations))
    remark = "the UDP load did not settle near 1.2 times overload"
    return [
        each if _is_settled(each) else replace(each, remarks=[*each.remarks, remark])
        for each in rig.observe(setups, seconds)
    ]


def _first_offer(setup: Setup) -> dict[str, float]:
    case = setup.case
    share = _FIRST_GUESS_BITS_S if math.isinf(setup.expected_bits_s) else setup.expected_bits_s
    size = case.datagram_bytes or 1
    payload_per_wire_bit = size / (size * (setup.payload.ratio if case.compresses else 1) + 110)
    return {
        way: _OVERLOAD * min(share / len(case.directions), setup.link_bits_s[sender(way)] * payload_per_wire_bit)
        for way in case.directions
    }


def _overload(observation: Observation) -> float:
    surviving = 1 - observation.setup.case.loss_percent / 100
    return observation.sent_bits_s() * surviving / max(1, observation.received_bits_s())


def _wants_more(observation: Observation) -> bool:
    """Unless the sender itself can go no faster."""
    offered = sum(observation.setup.offered_bits_s.values())
    return _overload(observation) < _ACCEPTED[0] and observation.sent_bits_s() > 0.93 * offered


def _is_settled(observation: Observation) -> bool:
    return _overload(observation) <= _ACCEPTED[1] and not _wants_more(observation)


def _next_offer(observation: Observation) -> dict[str, float]:
    """Both directions draw on one CPU, so they move together."""
    offered = observation.setup.offered_bits_s
    if _wants_more(observation):
        factor = 1.3 if math.isfinite(observation.setup.expected_bits_s) else 2.5
    elif _overload(observation) >= _ACCEPTED[0]:
        factor = max(1 / 8, observation.sent_bits_s() / sum(offered.values()) / _overload(observation) * _OVERLOAD)
    else:
        factor = 1
    return {way: rate * factor for way, rate in offered.items()}
