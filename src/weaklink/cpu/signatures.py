"""What signing and verifying cost on a CPU."""

from dataclasses import dataclass

from weaklink.cpu.curve import cost_at
from weaklink.cpu.load import load_cpu
from weaklink.cpu.model import Cpu

# Microseconds to sign and to verify: `openssl speed` 3.0 on an AMD EPYC with AVX, BMI2 and ADX hidden.
# Only their proportions are used.
_REFERENCE = {
    "RSA-1024": (122, 7.6),
    "RSA-2048": (901, 26.6),
    "RSA-3072": (2830, 58.4),
    "RSA-4096": (6460, 99.3),
    "DSA-1024": (130, 98),
    "DSA-2048": (388, 344),
    "ECDSA-P256": (25.1, 76.5),
    "ECDSA-P384": (916, 755),
}
_LONG_MESSAGE = 8192  # bytes, at which the cost of a call no longer counts
_PARENT = "atom-c2758"
_LIKE_BIG_NUMBERS = "SHA512"  # of the primitives that every profile has, the one that needs wide arithmetic


@dataclass(frozen=True)
class SignatureCost:
    sign_seconds: float
    verify_seconds: float
    doubt: str = ""  # why it is an estimate


def signature_cost(cpu: Cpu, name: str) -> SignatureCost:
    own = {
        each: (rates, group.borrowed) for group in cpu.file.speeds for each, rates in group.signs_and_verifies_s.items()
    }
    if name in own:
        (signs_s, verifies_s), doubt = own[name]
        return SignatureCost(1 / signs_s, 1 / verifies_s, doubt)
    if own:
        known = max(own, key=lambda each: each[:3] == name[:3])
        scale = 1 / own[known][0][0] / _REFERENCE[known][0]
        sign, verify = _REFERENCE[name]
        return SignatureCost(sign * scale, verify * scale, f"scaled from its {known} figure")
    parent = cpu.parent or load_cpu(_PARENT)
    lent = signature_cost(parent, name)
    scale = cost_at(cpu.costs[_LIKE_BIG_NUMBERS], _LONG_MESSAGE) / cost_at(
        parent.costs[_LIKE_BIG_NUMBERS], _LONG_MESSAGE
    )
    return SignatureCost(lent.sign_seconds * scale, lent.verify_seconds * scale, f"scaled from {parent.name}")
