"""Every scenario key: how it is read, and how it is described to editors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from weaklink.scenario import algorithms, values
from weaklink.scenario.case import BUILT_IN_PAYLOADS, HOST, SAME

MAX_TUNNELS = 64


@dataclass(frozen=True)
class Setting:
    help: str
    parse: Callable[[str], Any]
    schema: Mapping[str, Any]


def _choice(help: str, *choices: str, aliases: Mapping[str, str] | None = None) -> Setting:
    return Setting(help, values.one_of(*choices, aliases=aliases), {"enum": list(choices)})


def _text(help: str, parse: Callable[[str], Any], *examples: str) -> Setting:
    return Setting(help, parse, {"type": "string", "examples": list(examples)})


def _flag(help: str) -> Setting:
    return Setting(help, values.boolean, {"type": "boolean"})


def _count(help: str, low: int, high: int, units: Mapping[str, float] | None = None) -> Setting:
    schema = {"type": "integer", "minimum": low, "maximum": high}
    return Setting(help, values.whole_number(low, high, units), schema)


def _optional(setting: Setting) -> Setting:
    """Also takes `default`, so that a list can set the default beside other values."""
    return Setting(
        setting.help,
        lambda typed: None if typed.lower() in ("default", "null", "~") else setting.parse(typed),
        {"anyOf": [setting.schema, {"const": "default"}]},
    )


def _size(help: str, low: int, high: int, *, zero: int | None) -> Setting:
    """A size in bytes for which OpenVPN also takes 0; `zero` is what that stands for."""
    count = _count(help, low, high, values.BYTE_UNITS)
    return _optional(
        Setting(
            help,
            lambda typed: zero if typed.lower() in ("0", "no", "off") else count.parse(typed),
            {"anyOf": [count.schema, {"const": 0}]},
        )
    )


def _cipher_list(typed: str) -> str:
    return ":".join(algorithms.parse_cipher(name) for name in typed.split(":"))


_COMPRESSION_ALIASES = dict.fromkeys(("no", "off", "false"), "none") | {"lz4v2": "lz4-v2", "adaptive": "lzo-adaptive"}
_PAYLOAD_ALIASES = {"zeros": "zero", "zeroes": "zero"}

AXES: dict[str, Setting] = {
    "cpu": _text("The device's CPU: a profile's name or file, or host for no limit.", str, HOST),
    "peer_cpu": _text("The peer's CPU: host, same, or a profile.", str, HOST, SAME),
    "role": _choice("router: traffic passes through. endpoint: iperf3 runs on the nodes.", "router", "endpoint"),
    "cipher": Setting("The data channel's cipher.", algorithms.parse_cipher, {"enum": list(algorithms.CIPHERS)}),
    "auth": Setting(
        "The HMAC digest. AEAD ciphers ignore it.", algorithms.parse_digest, {"enum": list(algorithms.DIGEST_BYTES)}
    ),
    "compression": _choice(
        "The compressor; stub is the framing alone.",
        *("none", "lzo", "lzo-adaptive", "lz4", "lz4-v2", "stub"),
        aliases=_COMPRESSION_ALIASES,
    ),
    "payload": _text(
        "What is sent: random, zero, text, or a file.",
        lambda typed: _PAYLOAD_ALIASES.get(typed.lower(), typed),
        *BUILT_IN_PAYLOADS,
    ),
    "keying": _choice("How keys are agreed.", "tls", "static", aliases={"static-key": "static", "secret": "static"}),
    "tunnels": _count("How many tunnels; 0 is the bare link.", 0, MAX_TUNNELS),
    "layout": _choice("How several tunnels are arranged.", "parallel", "bond", "server"),
    "client_ciphers": _optional(
        _text("For layout server: ciphers dealt to the clients in turn.", _cipher_list, "AES-256-GCM:CHACHA20-POLY1305")
    ),
    "pinned": _flag("false lets the scheduler move OpenVPN between cores; for cpu host only."),
    "traffic": _choice("The load inside the tunnel.", "tcp", "udp", "ping"),
    "streams": _count("Flows per tunnel or bond.", 1, 32),
    "datagram_bytes": _count("UDP payload size, for traffic udp.", 32, 65000, values.BYTE_UNITS),
    "direction": _choice(
        "As the device sees it.", "send", "receive", "both", aliases={"recv": "receive", "bidir": "both"}
    ),
    "proto": _choice("The tunnel's own transport.", "udp", "tcp", aliases={"udp4": "udp", "tcp4": "tcp"}),
    "dev": _choice("The tunnel's device type.", "tun", "tap"),
    "tun_mtu": _optional(_count("OpenVPN's tun-mtu.", 576, 65000, values.BYTE_UNITS)),
    "mssfix": _size("OpenVPN's mssfix; 0 turns it off.", 576, 65000, zero=0),
    "fragment": _size("OpenVPN's fragment; for proto udp only.", 576, 65000, zero=None),
    "fast_io": _flag("OpenVPN's fast-io."),
    "sndbuf": _size("OpenVPN's sndbuf, in bytes.", 1024, 2**28, zero=None),
    "rcvbuf": _size("OpenVPN's rcvbuf, in bytes.", 1024, 2**28, zero=None),
    "txqueuelen": _optional(_count("The tunnel device's queue, in packets.", 1, 100_000)),
    "link_rate": _optional(
        _text("The link's rate, or down/up. Default: the slower node's port.", values.link_rate, "100mbit/20mbit")
    ),
    "link_delay": _text("The link's delay, each way.", values.link_delay, "20ms"),
    "link_loss": _text("The link's packet loss, each way.", values.link_loss, "0.5%"),
    "path_mtu": _count("The link's MTU.", 576, 65000, values.BYTE_UNITS),
}

OPTIONS: dict[str, Setting] = {
    "description": _text("What the scenario asks.", str),
    "config": _text("An OpenVPN config file, whose settings become the defaults.", str),
    "seconds": Setting(
        "Wall-clock seconds of measuring per sample.", values.seconds, {"type": "number", "minimum": 0.2}
    ),
    "repeats": _count("Samples per case.", 1, 10_000),
    "min_mbit_s": Setting(
        "A case below this rate fails.",
        lambda typed: 0.0 if typed == "0" else values.mbit_s(typed, bare_number=True),
        {"type": "number", "minimum": 0},
    ),
}

CASE_LISTS = {
    "extra_cases": "Each entry overrides the file's settings, and adds the cases that result.",
    "exclude": "Cases that match an entry are dropped.",
}
