"""Proves an instruction-set mask by its effect. Only OpenSSL heeds one, and a build may use another library."""

from collections.abc import Set

from weaklink.cpu.predict import Prediction
from weaklink.errors import Unsupported
from weaklink.measure.labs import Observer
from weaklink.scenario.case import Case

_LEAST_EFFECT = 2  # without the host's instructions, the self-test takes OpenSSL five to ten times as long


def verify_mask(lab: Observer, prediction: Prediction, build: str | None) -> None:
    """Raises where the build, or the stock one of its twin, would use instructions that the emulated CPU lacks."""
    used = _instructions_used(prediction.case)
    if not prediction.is_emulated or all(used <= node.instructions for node in prediction.nodes.values()):
        return
    for each in dict.fromkeys((build, None)):
        if _ignores_masks(lab, each):
            raise Unsupported(
                f"{'this' if each else 'the stock'} OpenVPN, with {lab.tools(each).crypto_library}, ignores the mask "
                "that hides this host's instructions, so it cannot stand for a CPU that lacks them. "
                "Build it with OpenSSL 3, or use cpu: host"
            )


def _ignores_masks(lab: Observer, build: str | None) -> bool:
    """The stock OpenSSL's own word for its mask is checked with every sample."""
    if not build:
        return not _uses_openssl(lab, None) and lab.mask_effect(None) < _LEAST_EFFECT
    if lab.mask_effect(build) >= _LEAST_EFFECT:
        return False
    has_nothing_to_hide = _uses_openssl(lab, build) and lab.mask_effect(None) < _LEAST_EFFECT
    return not has_nothing_to_hide


def _uses_openssl(lab: Observer, build: str | None) -> bool:
    return str(lab.tools(build).crypto_library).startswith("OpenSSL")


def _instructions_used(case: Case) -> Set[str]:
    """Returns those that would speed its ciphers and digest up the most."""
    by_part_of_name = {"AES-": "aes", "-GCM": "clmul", "CHACHA20": "avx2", "SHA1": "sha", "SHA2": "sha", "SHA": "simd"}
    names = " ".join([*case.ciphers, case.auth or ""])
    return {instruction for part, instruction in by_part_of_name.items() if part in names}
