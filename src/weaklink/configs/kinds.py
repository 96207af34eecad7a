"""Tells what a file is from its grammar. One that is mostly not understood is refused, with its likely kind."""

import re
from enum import Enum, auto

from weaklink.configs.directives import FLAGS, KNOWN, TAKEN
from weaklink.configs.grammar import Directive, Line, directive_of, outer_lines, tokens
from weaklink.configs.uci import SHOWN
from weaklink.errors import InputError


class Form(Enum):
    NATIVE = auto()
    UCI = auto()
    NETWORK_MANAGER = auto()


_MOST_JUDGED = 5000  # lines
_ROLES = {"client", "remote", "server", "server-bridge", "secret", "tls-client", "tls-server", "ifconfig", "ca"}
_VYOS = (
    "Name the config that it generates: /run/openvpn/vtun0.conf on VyOS. "
    "On EdgeOS, copy the options from `ps ax | grep openvpn`, one to a line."
)
_OUR_OWN = "a scenario or a profile"
# A line that gives each away, and what to do instead.
_OTHER_KINDS = {
    "a WireGuard config": (r"\[(interface|peer)\]$", "For WireGuard's speed: weaklink estimate --vpn wireguard"),
    "a VyOS or EdgeOS config": (r"(set interfaces |interfaces \{|openvpn vtun\d)", _VYOS),
    "a RouterOS export": (
        r"/(interface|ip|ppp|certificate|system)[ /]",
        "MikroTik runs its own code for this protocol, which weaklink cannot emulate. "
        "For the other end, name the .ovpn file from `/interface ovpn-server server export-client-configuration`.",
    ),
    "XML": (
        r"<(\?xml|pfsense>|opnsense>)",
        "pfSense writes the real config to /var/etc/openvpn/NAME/config.ovpn, and OPNsense near there. Name that.",
    ),
    "a systemd unit": (r"\[(unit|service)\]$", "Name the file that its ExecStart gives to --config."),
    "a script": (
        r"#!|(if|elif) \[|fi$|echo ",
        "Name the config that it writes, usually in /etc/openvpn.",
    ),
    "a log of OpenVPN's": (
        r".*(library versions: |initialization sequence completed)",
        "Name the config that it was started with.",
    ),
    _OUR_OWN: (r"(cpu|like|hardware) ?:", "Give a scenario to `weaklink run`."),
}
_USUAL_PLACE = "Name a .conf or .ovpn file; on Linux they are usually under /etc/openvpn."


def form_of(text: str, source: str) -> Form:
    lines = _judged_lines(text)
    if form := _form(lines):
        return form
    kind, number, cure = _other_kind(text) or ("", lines[0].number if lines else 1, _USUAL_PLACE)
    what = f"looks like {kind}, not" if kind else "is mostly not understood, so it is not taken for"
    raise InputError(f"{source}:{number}: this {what} an OpenVPN config. {cure}")


def is_meant_as_config(text: str) -> bool:
    """Or else as a scenario, whose lines begin with a name and a colon."""
    lines = _judged_lines(text)
    keyed = sum(bool(re.match(r"(- )?[\w -]+:(\s|$)|\w+:|[{\"]", line.text)) for line in lines)
    return 2 * keyed < len(lines) and bool(_form(lines) or ((kind := _other_kind(text)) and kind[0] != _OUR_OWN))


def _judged_lines(text: str) -> list[Line]:
    return [line for line, _ in zip(outer_lines(text), range(_MOST_JUDGED), strict=False)]


def _form(lines: list[Line]) -> Form | None:
    texts = [line.text for line in lines]
    if {"[connection]", "[vpn]"} & {text.lower() for text in texts}:
        return Form.NETWORK_MANAGER
    of_uci = [
        text
        for text in texts
        if re.match(r"(package|option|list)\s|config\s+['\"]?[\w-]+['\"]?(\s|$)", text) or SHOWN.match(text)
    ]
    if 2 * len(of_uci) > len(lines) and any(
        re.match(r"config\s|[\w-]+\.[^.=]+=(openvpn|interface)$", text) for text in of_uci
    ):
        return Form.UCI
    understood = list(filter(None, map(_understood, lines)))
    is_native = 2 * len(understood) > len(lines) and any(each.name in TAKEN | _ROLES for each in understood)
    return Form.NATIVE if is_native else None


def _understood(line: Line) -> Directive | None:
    """Other programs have a `server` or an `auth` too, so a directive's shape counts as well as its name."""
    if line.block or line.text in ("<connection>", "</connection>"):
        name = line.block or "connection"
        return Directive(name, (), line.number) if name in KNOWN else None
    each = directive_of(tokens(line.text) or line.text.split(), line.number)
    is_misshapen = (
        each.first in ("=", ":")
        or line.text.endswith("{")
        or (each.name == "server" and not re.fullmatch(r"\S+ (255\.[\d.]+|\W.*)( nopool)?", " ".join(each.arguments)))
        or (each.name in TAKEN - FLAGS and not each.arguments)
    )
    return each if each.name in KNOWN and not is_misshapen else None


def _other_kind(text: str) -> tuple[str, int, str] | None:
    lines = [line.strip().lower()[:300] for line in text.split("\n", _MOST_JUDGED)]
    for kind, (pattern, cure) in _OTHER_KINDS.items():
        if number := next((number for number, line in enumerate(lines, 1) if re.match(pattern, line)), None):
            return kind, number, cure
    return None
