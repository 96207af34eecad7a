"""A case: one value for every setting."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from weaklink.scenario.algorithms import NONE, is_aead

HOST = "host"
SAME = "same"
BUILT_IN_PAYLOADS = ("random", "zero", "text")
TUNING = ("tun_mtu", "mssfix", "fragment", "fast_io", "sndbuf", "rcvbuf", "txqueuelen")

Value = str | int | bool | None


@dataclass(frozen=True, slots=True)
class Case:
    """None means OpenVPN's or the hardware's own default, or that the setting does not apply."""

    cpu: str
    peer_cpu: str = HOST
    role: str = "router"
    cipher: str | None = "AES-256-GCM"
    auth: str | None = "SHA256"
    compression: str | None = NONE
    payload: str = "random"
    keying: str | None = "tls"
    tunnels: int = 1
    layout: str | None = "parallel"
    client_ciphers: str | None = None
    pinned: bool = True
    traffic: str = "tcp"
    streams: int = 1
    datagram_bytes: int | None = 1200
    direction: str = "send"
    proto: str | None = "udp"
    dev: str | None = None
    tun_mtu: int | None = None
    mssfix: int | None = None
    fragment: int | None = None
    fast_io: bool | None = False
    sndbuf: int | None = None
    rcvbuf: int | None = None
    txqueuelen: int | None = None
    link_rate: str | None = None
    link_delay: str = "0ms"
    link_loss: str = "0%"
    path_mtu: int = 1500

    def normalised(self) -> "Case":
        """Blank the settings that have no effect, so that equal cases compare equal."""
        changes: dict[str, Any] = {}
        if self.dev is None:
            changes["dev"] = "tap" if self.layout == "bond" else "tun"
        if self.client_ciphers and self.layout == "server":
            changes["cipher"] = None
        if all(map(is_aead, self.ciphers)):
            changes["auth"] = None
        elif self.auth is None:
            changes["auth"] = "SHA256"
        if self.traffic != "udp":
            changes["datagram_bytes"] = None
        if self.traffic == "ping":
            changes |= {"streams": 1, "direction": "send", "payload": "random"}
        if self.tunnels == 0:
            changes |= dict.fromkeys(
                ("cipher", "auth", "compression", "keying", "layout", "client_ciphers", "proto", "dev", *TUNING)
            )
            changes["pinned"] = True
        return replace(self, **changes)

    def settings(self) -> dict[str, Value]:
        return {name: getattr(self, name) for name in SETTING_NAMES}

    @property
    def ciphers(self) -> tuple[str, ...]:
        """The cipher of each tunnel."""
        if self.client_ciphers and self.layout == "server":
            dealt = self.client_ciphers.split(":")
            return tuple(dealt[tunnel % len(dealt)] for tunnel in range(self.tunnels))
        return (self.cipher or NONE,) * self.tunnels

    @property
    def peer_profile(self) -> str:
        return self.cpu if self.peer_cpu == SAME else self.peer_cpu

    @property
    def emulated(self) -> bool:
        return self.cpu != HOST or self.peer_profile != HOST

    @property
    def paths(self) -> int:
        """How many separate ways traffic has from one side to the other."""
        return 1 if self.layout == "bond" else max(1, self.tunnels)

    @property
    def directions(self) -> tuple[str, ...]:
        return ("send", "receive") if self.direction == "both" else (self.direction,)

    @property
    def compresses(self) -> bool:
        return self.compression not in (None, NONE, "stub")

    @property
    def delay_seconds(self) -> float:
        return float(self.link_delay.removesuffix("ms")) / 1000

    @property
    def loss_percent(self) -> float:
        return float(self.link_loss.removesuffix("%"))


SETTING_NAMES = tuple(field.name for field in fields(Case))
_QUIET_DEFAULTS = Case("").normalised().settings() | {"cipher": None, "auth": None, "tunnels": None}


def shown(value: object) -> str:
    """A setting's value as a scenario file spells it."""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def varying(cases: Iterable[Mapping[str, Value]]) -> list[str]:
    """The settings that tell these cases apart."""
    seen: dict[str, set[Value]] = {name: set() for name in SETTING_NAMES}
    for settings in cases:
        for name, values in seen.items():
            if settings.get(name) is not None or name in (*TUNING[:3], *TUNING[4:], "link_rate", "client_ciphers"):
                values.add(settings.get(name))
    return [name for name, values in seen.items() if len(values) > 1]


def label(settings: Mapping[str, Value], names: Collection[str]) -> str:
    """A short name for a case. Values that explain themselves stand alone; among many, defaults go unsaid."""
    bare = ("cpu", "cipher", "auth", "role", "layout", "direction", "dev", "client_ciphers")
    unsaid = _QUIET_DEFAULTS if len(names) > 4 else {}
    words = [
        shown(value) if name in bare and value != NONE else f"{name}={shown(value)}"
        for name in names
        if (value := settings.get(name)) is not None and value != unsaid.get(name)
    ]
    return " ".join(words) or "defaults"
