"""Tells one release's model from another's, so that samples of two are never joined."""

import hashlib
import json
from dataclasses import astuple

from weaklink.cpu import cores, fit, payload, reference
from weaklink.cpu.payload import Payload
from weaklink.cpu.work import work_per_byte
from weaklink.scenario.case import MAX_TUNNELS, Case

_DIGITS = 9  # so that no host's last bit counts
_NEWEST_INSTRUCTIONS = ("simd", "aes", "clmul", "sha")
# Between them, these draw on every term of the work.
_CASES = (
    Case("", cipher="AES-128-CBC", role="endpoint", compression="lzo").normalised(),
    Case("", traffic="udp", datagram_bytes=2945).normalised(),
    Case("", layout="bond", tunnels=2).normalised(),
)


def constants_fingerprint() -> str:
    """Returns a digest of all the numbers that stand between a profile and its prediction. Names do not count."""
    kinds = cores.cores()
    any_core = next(iter(kinds.values()))
    curves = [
        *(reference.reference_costs(each) for each in ((), _NEWEST_INSTRUCTIONS)),
        any_core.costs(1000, (), any_core.mbit_s_per_ghz, cores.HANDLING),
    ]
    numbers = [
        astuple(cores.HANDLING),
        [[core.mbit_s_per_ghz, core.instructions, core.software, core.hardware] for core in kinds.values()],
        [[costs[name].tolist() for name in sorted(costs)] for costs in curves],
        [sorted(work_per_byte(case, Payload("text", 0.5), "both").values()) for case in _CASES],
        [reference.REFERENCE_MHZ_OF_SMALL_CORE, *fit.constants(), *payload.constants(), MAX_TUNNELS],
    ]
    rounded = json.loads(json.dumps(numbers), parse_float=lambda text: f"{float(text):.{_DIGITS}g}")
    return hashlib.sha256(json.dumps(rounded).encode()).hexdigest()[:16]
