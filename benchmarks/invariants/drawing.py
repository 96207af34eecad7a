"""Random legal cases, from every setting."""

import random
from collections.abc import Mapping

from weaklink.emulation.queues import line_holds_no_whole_packet
from weaklink.scenario import framing
from weaklink.scenario.case import Case, Value
from weaklink.scenario.feasibility import why_impossible

Settings = Mapping[str, Value]

# From about 15 Mbit/s to 900, so that each link has CPUs on both sides of it.
CPUS = ("qca9533", "mt7621", "pi3b-plus", "gx-412tc", "pentium4", "mt7986", "atom-c2758", "pi5", "n100")
SLOWER_PROFILES = {f"slower-{cpu}.yaml": f"like: {{cpu: {cpu}, speed: 0.6}}" for cpu in CPUS}
LINKS = ("3mbit", "20mbit/5mbit", "30mbit", "60mbit", "100mbit/20mbit", "100mbit", "300mbit/30mbit", "1gbit", None)
CHOICES: Mapping[str, tuple[Value, ...]] = {
    "peer_cpu": ("same", "pi4"),
    "role": ("endpoint",),
    "cipher": ("CHACHA20-POLY1305", "AES-128-CBC", "BF-CBC", "none"),
    "auth": ("SHA1", "SHA512", "none"),
    "compression": ("lzo", "lzo-adaptive", "lz4", "lz4-v2", "stub"),
    "payload": ("zero", "text"),
    "keying": ("static",),
    "tunnels": (0, 2, 2, 3, 3, 8),
    "layout": ("bond", "server"),
    "client_ciphers": ("AES-256-GCM:CHACHA20-POLY1305",),
    "pinned": (False,),
    "traffic": ("udp", "udp", "udp", "ping"),
    "streams": (2, 6),
    "datagram_bytes": (200, 3000),
    "direction": ("receive", "both"),
    "proto": ("tcp",),
    "dev": ("tap",),
    "tun_mtu": (900, 6000),
    "mssfix": (0, 700, "1400 mtu", "1300 fixed"),
    "fragment": (1000, "1300 mtu"),
    "fast_io": (True,),
    "sndbuf": (16384, 131072),
    "rcvbuf": (32768, 131072),
    "txqueuelen": (40, 2000),
    "link_delay": ("2ms", "10ms", "25ms"),
    "link_jitter": ("2ms",),
    "link_loss": ("0.1%", "0.5%", "2%"),
    "path_mtu": (1280, 9000),
    "servers": (2,),
    "call": (True,),
    "link_queue": ("20ms", "100ms"),
    "queueing": ("fq_codel", "cake"),
    "fragments": ("dropped",),
}
_USUAL_CHANCE = 0.18
# More for those that others need in order to have any effect, and less for those that take long.
_CHANCES = {
    **dict.fromkeys(("tunnels", "layout", "direction", "link_delay", "client_ciphers", "servers", "keying"), 0.35),
    **dict.fromkeys(("auth", "datagram_bytes", "link_jitter", "payload"), 0.4),
    **dict.fromkeys(("call", "link_queue", "fragments", "path_mtu"), 0.1),
    **dict.fromkeys(("pinned", "queueing"), 0.03),
}


def drawn(seed: str) -> dict[str, Value]:
    """Returns only settings that have an effect."""
    chance = random.Random(seed)
    settings: dict[str, Value] = {"cpu": chance.choice(CPUS), "link_rate": chance.choice(LINKS)}
    wishes = {
        name: chance.choice(values)
        for name, values in CHOICES.items()
        if chance.random() < _CHANCES.get(name, _USUAL_CHANCE)
    }
    if "pinned" in wishes:
        settings["cpu"] = "host"
    for name, value in wishes.items():  # each comes after those that it needs
        if is_legal(settings | {name: value}):
            settings[name] = value
    whole = Case.from_settings(settings)
    return {name: value for name, value in settings.items() if name == "cpu" or case_without(settings, name) != whole}


def case_without(settings: Settings, name: str) -> Case:
    return Case.from_settings({each: value for each, value in settings.items() if each != name})


def is_legal(settings: Settings) -> bool:
    return not why_impossible(Case.from_settings(settings))


def outgrows_its_path(case: Case) -> bool:
    """Whether it is right to fail, since the path loses the fragments of its full packets."""
    if case.fragments != "dropped" or case.traffic == "ping":
        return line_holds_no_whole_packet(case)
    inner = framing.full_packet_bytes(case)
    if not case.tunnels:
        return inner > case.path_mtu
    inner = min(inner, case.tun_mtu or framing.DEFAULT_TUN_MTU)
    return case.proto == "udp" and framing.outer_bytes(case, inner) > case.path_mtu
