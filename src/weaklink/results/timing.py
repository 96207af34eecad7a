"""A row of a run that times primitives or protocols. `test` says which of the other keys it has."""

import json
from functools import cache

from pydantic import TypeAdapter
from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

_OfOperation = TypedDict("_OfOperation", {"class": str}, total=False)


class Timing(_OfOperation, total=False):
    test: str  # speed, signature, forum rule, operation or protocol
    status: str
    note: str
    evidence: str
    cpu: str
    library: str
    algorithm: str
    aes_instructions: bool | None
    bytes: int | None
    slow_motion: int
    case_id: int
    protocol: int
    operations: int
    kb_s: float
    signs_s: float
    verifies_s: float
    profile_kb_s: float
    profile_signs_s: float
    profile_verifies_s: float
    pace_correction: float
    seconds: float
    rule_mbit_s: float
    ns: float
    measured_ns: float
    fitted_cost: float
    paper_cost: float


_NEEDED_KEYS = {
    "speed": ("algorithm", "bytes", "aes_instructions", "cpu", "kb_s"),
    "signature": ("algorithm", "signs_s", "verifies_s"),
    "forum rule": ("algorithm", "case_id", "seconds", "rule_mbit_s"),
    "operation": ("class", "bytes", "ns"),
    "protocol": ("bytes", "measured_ns", "fitted_cost", "paper_cost"),
}


def checked_timing(stored: str) -> Timing:
    """Reads one from its JSON, with its keys in their stored order. Raises ValueError if it is garbled."""
    timing: Timing = json.loads(stored)
    _adapter().validate_python(timing)
    needed = ("algorithm", "bytes", "note") if timing.get("status") == "failed" else _NEEDED_KEYS[timing["test"]]
    if missing := [key for key in needed if key not in timing]:
        raise ValueError(f"a timing lacks {missing[0]}")
    return timing


@cache
def _adapter() -> TypeAdapter[Timing]:
    return TypeAdapter(Timing)
