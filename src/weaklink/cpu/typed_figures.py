"""The figures of a profile, as people type them: bare, or with a unit. Each parser raises ValueError with the cure."""

import re
from collections.abc import Mapping

from weaklink.errors import quoted
from weaklink.scenario import values

_SLOWEST_MHZ = 10  # no CPU that runs OpenVPN is slower,
_FASTEST_MHZ = 10_000  # and none is faster
_CLOCK_UNITS = {"mhz": 1, "ghz": 1000, "khz": 1e-3, "hz": 1e-6}
_SPEED_UNITS = {
    "k": 1,
    "kB": 1,
    "kB/s": 1,
    "KB/s": 1,
    "kb/s": 1,
    "M": 1e3,
    "MB/s": 1e3,
    "G": 1e6,
    "GB/s": 1e6,
    "B/s": 1e-3,
}
_LARGEST = 1e12
_SLOWEST_MBIT_S = 0.01
_FASTEST_MBIT_S = 100_000


def positive(typed: str) -> float:
    try:
        number = float(typed)
    except ValueError:
        raise ValueError(f"{quoted(typed)} is not a number. Write it like 12.5.") from None
    if not 0 < number < _LARGEST:
        raise ValueError(f"{quoted(typed)} is out of range. It must be greater than 0, and below 10^12.")
    return number


def _with_unit(typed: str, units: Mapping[str, float], example: str) -> float:
    found = re.fullmatch(r"(.*?) *([A-Za-z/]*)", typed.strip()[:100], re.DOTALL)
    if not found or not found[1] or (found[2] and found[2] not in units):
        raise ValueError(f"{quoted(typed)} cannot be read. Write it like {example}.")
    return positive(found[1]) * units.get(found[2], 1)


def mhz(typed: str) -> float:
    clock = _with_unit(typed.lower(), _CLOCK_UNITS, "1500 or 1.5 GHz")
    if _SLOWEST_MHZ <= clock <= _FASTEST_MHZ:
        return clock
    for unit, factor in (("GHz", 1000), ("kHz", 1e-3), ("Hz", 1e-6)):
        if _SLOWEST_MHZ <= clock * factor <= _FASTEST_MHZ:
            raise ValueError(f"{quoted(typed)} looks like {unit}, but is read as MHz. Write {clock * factor:.0f}.")
    raise ValueError(f"{quoted(typed)} is out of range. Use {_SLOWEST_MHZ} to {_FASTEST_MHZ} MHz.")


def kb_s(typed: str) -> float:
    """OpenSSL's k is 1,000 bytes a second."""
    return _with_unit(typed, _SPEED_UNITS, "95000, 95000.12k or 95 MB/s")


def mbit_s(typed: str) -> float:
    if re.search(r"[A-Za-z]$", typed):
        return values.mbit_s(typed)
    if _SLOWEST_MBIT_S <= (rate := positive(typed)) <= _FASTEST_MBIT_S:
        return rate
    raise ValueError(
        f"{quoted(typed)} is out of range for Mbit/s. If it is in kbit/s or bit/s, write its unit after it."
    )
