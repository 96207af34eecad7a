"""A case: one value for every setting. Its fields are the one table of settings."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from operator import attrgetter
from typing import Annotated, Any, get_args

from weaklink.scenario import values
from weaklink.scenario.algorithms import CIPHERS, DIGEST_BYTES, NONE, is_aead, parse_cipher, parse_digest
from weaklink.scenario.settings import (
    Setting,
    Trait,
    choice,
    cipher_list,
    count,
    flag,
    optional,
    packet_limit,
    size,
    text,
)
from weaklink.scenario.values import BYTE_UNITS, NO_DELAY, NO_LOSS, Delay, LinkRate, Loss

HOST, SAME = "host", "same"
_FEW_STREAMS = 8
NODES = ("device", "peer")
BUILT_IN_PAYLOADS = ("random", "zero", "text")
MAX_TUNNELS = 64
_MTU = (576, 65000)  # the least that IPv4 must carry, and about the most
_BUFFER = (1024, 2**28)
_LABELS_NAME_DEFAULTS_UP_TO = 4  # settings

Value = str | int | bool | None  # a setting as files and columns hold it
_PLAIN = (str, int)
MODELLED, MEASURED = Trait.MODELLED, Trait.MEASURED
OF_TUNNEL, SELF_NAMING = Trait.OF_TUNNEL, Trait.SELF_NAMING
TUNING = MEASURED | OF_TUNNEL | Trait.DIRECTIVE
# Of a compression that profiles have no term for, the nearest one that they have.
MODELLED_COMPRESSION = {"stub": NONE, "lzo-adaptive": "lzo", "lz4-v2": "lz4"}


@dataclass(frozen=True, slots=True)
class Case:
    """None means OpenVPN's or the hardware's own default, or that the setting does not apply."""

    # fmt: off
    cpu: Annotated[str, MODELLED | SELF_NAMING,
        text("The device's CPU: a profile's name or file, or host for no limit.", str, HOST)]
    peer_cpu: Annotated[str, MODELLED, text("The peer's CPU: host, same, or a profile.", str, HOST, SAME)] = HOST
    role: Annotated[str, MODELLED | SELF_NAMING,
        choice("router: traffic passes through. endpoint: iperf3 runs on the nodes.", "router", "endpoint")] = "router"
    cipher: Annotated[str | None, MODELLED | OF_TUNNEL | SELF_NAMING,
        Setting("The data channel's cipher.", parse_cipher, {"enum": list(CIPHERS)})] = "AES-256-GCM"
    auth: Annotated[str | None, MODELLED | OF_TUNNEL | SELF_NAMING,
        Setting("The HMAC digest. AEAD ciphers ignore it.", parse_digest, {"enum": list(DIGEST_BYTES)})] = "SHA256"
    compression: Annotated[str | None, MODELLED | OF_TUNNEL,
        choice("The compressor; stub is the framing alone.", NONE, "lzo", "lzo-adaptive", "lz4", "lz4-v2", "stub",
               no=NONE, off=NONE, false=NONE, lz4v2="lz4-v2", adaptive="lzo-adaptive")] = NONE
    payload: Annotated[str, MODELLED,
        text("What is sent: random, zero, text, or a file.", values.payload, *BUILT_IN_PAYLOADS)] = "random"
    keying: Annotated[str | None, MEASURED | OF_TUNNEL,
        choice("How keys are agreed.", "tls", "static", static_key="static", secret="static")] = "tls"
    tunnels: Annotated[int, MEASURED, count("How many tunnels; 0 is the bare link.", 0, MAX_TUNNELS)] = 1
    layout: Annotated[str | None, MEASURED | OF_TUNNEL | SELF_NAMING,
        choice("How several tunnels are arranged.", "parallel", "bond", "server")] = "parallel"
    client_ciphers: Annotated[str | None, MODELLED | OF_TUNNEL | SELF_NAMING,
        optional(text("For layout server: ciphers dealt to the clients in turn.", cipher_list,
                      "AES-256-GCM:CHACHA20-POLY1305"))] = None
    pinned: Annotated[bool, MEASURED,
        flag("false lets the scheduler move OpenVPN between cores; for cpu host only.")] = True
    traffic: Annotated[str, MODELLED, choice("The load inside the tunnel.", "tcp", "udp", "ping")] = "tcp"
    streams: Annotated[int, MEASURED, count("Flows per tunnel or bond.", 1, 32)] = 1
    datagram_bytes: Annotated[int | None, MODELLED,
        count("UDP payload size, for traffic udp.", 32, 65000, BYTE_UNITS)] = 1200
    direction: Annotated[str, MEASURED | SELF_NAMING,
        choice("As the device sees it.", "send", "receive", "both", recv="receive", bidir="both")] = "send"
    proto: Annotated[str | None, MEASURED | OF_TUNNEL,
        choice("The tunnel's own transport.", "udp", "tcp", udp4="udp", tcp4="tcp")] = "udp"
    dev: Annotated[str | None, MEASURED | OF_TUNNEL | SELF_NAMING,
        choice("The tunnel's device type.", "tun", "tap")] = None
    tun_mtu: Annotated[int | None, TUNING, optional(count("OpenVPN's tun-mtu.", *_MTU, BYTE_UNITS))] = None
    mssfix: Annotated[int | str | None, TUNING,
        packet_limit("OpenVPN's mssfix, with mtu or fixed after it if you like; 0 turns it off.", *_MTU, zero=0,
                     words=("mtu", "fixed"))] = None
    fragment: Annotated[int | str | None, TUNING,
        packet_limit("OpenVPN's fragment, with mtu after it if you like; for proto udp only.", *_MTU, zero=None,
                     words=("mtu",))] = None
    fast_io: Annotated[bool | None, TUNING, flag("OpenVPN's fast-io.")] = False
    sndbuf: Annotated[int | None, TUNING, size("OpenVPN's sndbuf, in bytes.", *_BUFFER, zero=None)] = None
    rcvbuf: Annotated[int | None, TUNING, size("OpenVPN's rcvbuf, in bytes.", *_BUFFER, zero=None)] = None
    txqueuelen: Annotated[int | None, TUNING,
        optional(count("The tunnel device's queue, in packets.", 1, 100_000))] = None
    link_rate: Annotated[LinkRate | None, MEASURED,
        optional(text("The link's rate, or down/up. Default: the slower node's port.", values.link_rate,
                      "100mbit/20mbit"))] = None
    link_delay: Annotated[Delay, MEASURED, text("The link's delay, each way.", values.link_delay, "20ms")] = NO_DELAY
    link_loss: Annotated[Loss, MEASURED, text("The link's packet loss, each way.", values.link_loss, "0.5%")] = NO_LOSS
    path_mtu: Annotated[int, MEASURED, count("The link's MTU.", *_MTU, BYTE_UNITS)] = 1500
    servers: Annotated[int, MEASURED,
        count("For layout server: processes that the clients are dealt to in turn.", 1, MAX_TUNNELS)] = 1
    call: Annotated[bool, MEASURED,
        flag("Measure latency under load: TCP fills the queues, beside a small steady flow like a call's.")] = False
    link_queue: Annotated[Delay | None, MEASURED,
        optional(text("The line's buffer, as the time that it takes to drain.", values.link_queue, "200ms"))] = None
    queueing: Annotated[str, MEASURED,
        choice("fifo leaves it to the line; the others shape on the device, at 90% of its rate.",
               "fifo", "fq_codel", "cake", fq_codel="fq_codel", none="fifo")] = "fifo"
    fragments: Annotated[str, MEASURED,
        choice("What the path does with IP fragments.", "passed", "dropped", drop="dropped", lost="dropped")] = "passed"
    link_jitter: Annotated[Delay, MEASURED,
        text("How much the delay varies, up and down, each way.", values.link_delay, "5ms")] = NO_DELAY
    # fmt: on

    @classmethod
    def from_settings(cls, stored: Mapping[str, Value]) -> "Case":
        """A setting that is missing, because it came after these were stored, takes its default."""
        case = cls(**{name: _parsed(name, stored[name]) for name in SETTINGS if name in stored})
        if blank := [name for name in _NEVER_BLANK if getattr(case, name) is None]:
            raise ValueError(f"{blank[0]} has no value")
        return case.normalised()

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
            changes |= {"streams": 1, "direction": "send", "payload": "random", "call": False}
        if self.tunnels == 0:
            changes |= dict.fromkeys(having(OF_TUNNEL)) | {"pinned": True}
        return self.but(**changes)

    def but(self, **changes: Any) -> "Case":
        """As dataclasses.replace, which is too slow for 100,000 cases."""
        if all(getattr(self, name) == value for name, value in changes.items()):
            return self
        found = list(_VALUES(self))
        for name, value in changes.items():
            found[_PLACES[name]] = value
        return Case(*found)

    def settings(self) -> dict[str, Value]:
        return dict(zip(SETTINGS, map(written, _VALUES(self)), strict=True))

    @property
    def ciphers(self) -> tuple[str, ...]:
        """The cipher of each tunnel."""
        if self.client_ciphers and self.layout == "server":
            dealt = self.client_ciphers.split(":")
            return tuple(dealt[tunnel % len(dealt)] for tunnel in range(self.tunnels))
        return (self.cipher or NONE,) * self.tunnels

    @property
    def cipher_and_digest(self) -> str:
        return "/".join(filter(None, (self.cipher, self.auth)))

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
    def impaired(self) -> bool:
        return bool(self.link_delay.seconds or self.link_loss.percent)

    def clients_of(self, process: int) -> range:
        """The tunnels that end in one of the device's processes."""
        return range(process, self.tunnels, self.processes("device"))

    @property
    def clients_each(self) -> int:
        """The most tunnels that end in one of the device's processes."""
        return len(self.clients_of(0)) if self.tunnels else 0

    @property
    def is_udp_over_tcp(self) -> bool:
        return self.traffic == "udp" and self.proto == "tcp"

    @property
    def has_tcp(self) -> bool:
        """In the tunnel, or round it."""
        return "tcp" in (self.traffic, self.proto)

    @property
    def has_many_streams(self) -> bool:
        """So many break up the lab's bursts, and so draw more acknowledgements than one does. On a box they do not."""
        return self.traffic == "tcp" and self.streams > _FEW_STREAMS

    def processes(self, node: str) -> int:
        return self.servers if node == "device" and self.layout == "server" else self.tunnels


SETTINGS: dict[str, Setting] = {field.name: get_args(field.type)[-1] for field in fields(Case)}

_VALUES, _PLACES = attrgetter(*SETTINGS), {name: place for place, name in enumerate(SETTINGS)}
_NEVER_BLANK = [field.name for field in fields(Case) if type(None) not in get_args(get_args(field.type)[0])]


@lru_cache
def having(traits: Trait) -> tuple[str, ...]:
    """The settings with any of these."""
    return tuple(field.name for field in fields(Case) if get_args(field.type)[1] & traits)


def source_of(name: str, cases: Collection[Case]) -> str:
    """Where these cases' differences in one setting come from: the profile, the lab, or both."""
    if not any(case.emulated and case.tunnels for case in cases):
        return "measured"
    if name == "streams" and any(case.has_many_streams for case in cases):
        return "partly measured"
    if name not in having(MODELLED):  # but a twin has a server's clients too, and their direction
        is_copied = name in ("tunnels", "servers", "direction") and all(case.layout == "server" for case in cases)
        return "modelled" if is_copied else "measured"
    found = {getattr(case, name) for case in cases}
    modelled = {MODELLED_COMPRESSION.get(value, value) for value in found} if name == "compression" else found
    return "modelled" if len(modelled) == len(found) else "measured" if len(modelled) == 1 else "partly measured"


@lru_cache(maxsize=4096)
def _parsed(name: str, value: Value) -> Any:
    return None if value is None else SETTINGS[name].parse(shown(value))


def written(value: object) -> Value:
    return value if value is None or isinstance(value, _PLAIN) else str(value)


def other(node: str) -> str:
    return "peer" if node == "device" else "device"


def sender(direction: str) -> str:
    return "device" if direction == "send" else "peer"


_QUIET_DEFAULTS = Case("").normalised().settings() | {"cipher": None, "auth": None, "tunnels": None}


def shown(value: object) -> str:
    """A setting's value as a scenario file spells it."""
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def varying(cases: Iterable[Mapping[str, Value]]) -> list[str]:
    """The settings that tell these cases apart."""
    seen: dict[str, set[Value]] = {name: set() for name in SETTINGS}
    for settings in cases:
        for name, found in seen.items():
            if settings[name] is not None or SETTINGS[name].takes_default:
                found.add(settings[name])
    return [name for name, found in seen.items() if len(found) > 1]


def label(settings: Mapping[str, Value], names: Collection[str]) -> str:
    """A short name for a case. Values that explain themselves stand alone; among many, defaults go unsaid."""
    unsaid = _QUIET_DEFAULTS if len(names) > _LABELS_NAME_DEFAULTS_UP_TO else {}
    words = [
        shown(value) if name in having(SELF_NAMING) and value != NONE else f"{name}={shown(value)}"
        for name in names
        if (value := settings.get(name)) is not None and value != unsaid.get(name)
    ]
    return " ".join(words) or "defaults"
