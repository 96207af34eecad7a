"""Values as people type them. Each parser raises ValueError with the cure."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from weaklink.errors import quoted, suggestion

UNLIMITED = "unlimited"
_DECIMALS = 6  # that are written, so that a value reads back as itself
_YES = ("true", "yes", "on", "1", "y")
_NO = ("false", "no", "off", "0", "n")
_NUMBER = r"(\d{1,15}(?:\.\d{0,15})?|\.\d{1,15})"
_RATE = re.compile(_NUMBER + r" *([kmg]?)(bits?(?:/s(?:ec)?)?|bps|b/s|be|b)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class LinkRate:
    """In Mbit/s, as the device sees them."""

    down: float
    up: float

    def __str__(self) -> str:
        rates = dict.fromkeys((self.down, self.up))
        return UNLIMITED if math.isinf(self.down) else "/".join(f"{plain(rate)}mbit" for rate in rates)


@dataclass(frozen=True)
class Delay:
    seconds: float

    def __str__(self) -> str:
        return f"{plain(1000 * self.seconds)}ms"


@dataclass(frozen=True)
class Loss:
    percent: float

    def __str__(self) -> str:
        return f"{plain(self.percent)}%"


NO_LIMIT, NO_DELAY, NO_LOSS = LinkRate(math.inf, math.inf), Delay(0), Loss(0)


def one_of(*choices: str, **aliases: str) -> Callable[[str], str]:
    spellings = {choice: choice for choice in choices} | {
        alias.replace("_", "-"): choice for alias, choice in aliases.items()
    }

    def parse(typed: str) -> str:
        if choice := spellings.get(re.sub(r"[_ ]", "-", typed.lower())):
            return choice
        raise ValueError(f"{quoted(typed)} is unknown. {suggestion(typed, choices)}")

    return parse


def payload(typed: str) -> str:
    return "zero" if typed.lower() in ("zeros", "zeroes") else typed


def boolean(typed: str) -> bool:
    if typed.lower() in _YES + _NO:
        return typed.lower() in _YES
    raise ValueError(f"{quoted(typed)} is neither true nor false. Write one of those.")


def quantity(typed: str, units: Mapping[str, float], low: float, high: float, example: str) -> float:
    match = re.fullmatch(r"\+?" + _NUMBER + r" *([a-zµ%/]*)", typed.lower().replace("_", ""), re.ASCII)
    if not match or (match[2] not in units and (match[2] or float(match[1]))):
        raise ValueError(f"{quoted(typed)} cannot be read. Write it like {example}.")
    value = float(match[1]) * units.get(match[2], 0)
    if not low <= value <= high:
        raise ValueError(f"{quoted(typed)} is out of range. Use {plain(low)} to {plain(high)}, like {example}.")
    return value


def whole_number(low: int, high: int, units: Mapping[str, float] | None = None) -> Callable[[str], int]:
    def parse(typed: str) -> int:
        value = quantity(typed, {"": 1, **(units or {})}, low, high, str(min(high, max(low * 2, 2))))
        if value != int(value):
            raise ValueError(f"{quoted(typed)} is not a whole number. Write {round(value)}.")
        return int(value)

    return parse


BYTE_UNITS = {"b": 1, "bytes": 1} | {
    prefix + suffix: factor for prefix, factor in (("k", 2**10), ("m", 2**20)) for suffix in ("", "b", "ib")
}


def plain(number: float) -> str:
    return f"{number:.{_DECIMALS}f}".rstrip("0").rstrip(".")


def seconds(typed: str, low: float = 0.2, high: float = 3600) -> float:
    units = {"": 1, "s": 1, "sec": 1, "seconds": 1, "ms": 0.001, "m": 60, "min": 60, "h": 3600}
    return quantity(typed, units, low, high, "2s or 5m")


def mbit_s(typed: str, *, bare_number: bool = False) -> float:
    """One rate, in Mbit/s."""
    match = _RATE.fullmatch(typed.strip())
    if match and match[3] in ("B", "B/s", "Bps"):
        raise ValueError(f"{quoted(typed)} looks like bytes per second. Write bits, like 100mbit.")
    if not match or not (match[2] or match[3] or bare_number):
        raise ValueError(f"{quoted(typed)} is not a rate. Write it with a unit, like 100mbit or 1 Gbit/s.")
    prefix = match[2].lower() if match[2] or match[3] else "m"
    rate = float(match[1]) * {"": 1e-6, "k": 1e-3, "m": 1, "g": 1e3}[prefix]
    if not 0.1 <= rate <= 100_000:
        raise ValueError(f"{quoted(typed)} is out of range. Use 100kbit to 100gbit.")
    return rate


def link_rate(typed: str) -> LinkRate:
    if typed.lower() in (UNLIMITED, "none", "no", "off"):
        return NO_LIMIT
    parts = re.split(r" */ *(?=[\d.])", typed)
    if len(parts) > 2:
        raise ValueError(f"{quoted(typed)} has too many rates. Write down/up, like 100mbit/20mbit.")
    if len(parts) == 2 and re.fullmatch(_NUMBER, parts[0]):  # "100/20 Mbit/s"
        parts[0] += parts[1].lstrip("0123456789.")
    return LinkRate(*(round(mbit_s(part), _DECIMALS) for part in (parts[0], parts[-1])))


def link_delay(typed: str) -> Delay:
    units = {"ms": 1, "msec": 1, "s": 1000, "us": 0.001, "µs": 0.001}
    return Delay(round(quantity(typed, units, 0, 1000, "20ms"), _DECIMALS) / 1000)


def link_loss(typed: str) -> Loss:
    return Loss(round(quantity(typed, {"%": 1}, 0, 50, "0.5%"), _DECIMALS))


def link_queue(typed: str) -> Delay:
    return Delay(round(quantity(typed, {"ms": 1, "msec": 1, "s": 1000}, 1, 5000, "200ms"), _DECIMALS) / 1000)


def version(typed: str) -> tuple[int, int]:
    if not (found := re.match(r"v?(\d{1,3})\.(\d{1,3})", typed.strip(), re.ASCII)):
        raise ValueError(f"{quoted(typed)} is not a version. Write it like 2.6.")
    return int(found[1]), int(found[2])
