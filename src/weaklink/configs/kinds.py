"""Tells what a file is from its grammar. One that is mostly not understood is refused, with its likely kind."""

import itertools
import re
from enum import Enum, auto

from weaklink.configs.directives import FLAGS, KNOWN, TAKEN
from weaklink.configs.grammar import Directive, Line, directive_of, outer_lines, tokens
from weaklink.configs.uci import SHOWN
from weaklink.errors import Unreadable


class Form(Enum):
    NATIVE = auto()
    UCI = auto()
    NETWORK_MANAGER = auto()
    START_COMMAND = auto()


_MOST_JUDGED = 5000  # lines
_ROLES = {"client", "remote", "server", "server-bridge", "secret", "tls-client", "tls-server", "ifconfig", "config"}
_COMMAND = re.compile(r"(openvpn|vpn(client|server)\d?)\S* +(--\w|\\$)|^--\w.*( --\w| \\$)")
_VYOS = (
    "Name the config that it generates: /run/openvpn/vtun0.conf on VyOS. "
    "On EdgeOS, save the line that `ps axww | grep openvpn` prints."
)
_INLINE = ("[inline]",)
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
    if lines and all(line.block for line in lines):
        raise Unreadable(f"{source}:{lines[0].number}: this holds only keys or certificates. Name the whole config.")
    kind, number, cure = _other_kind(text) or ("", lines[0].number if lines else 1, _USUAL_PLACE)
    what = f"looks like {kind}, not" if kind else "is mostly not understood, so it is not taken for"
    raise Unreadable(f"{source}:{number}: this {what} an OpenVPN config. {cure}")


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
    has_a_section = any(re.match(r"config\s|[\w-]+\.[^.=]+=(openvpn|interface)$", text) for text in of_uci)
    only_includes = all(re.fullmatch(r"config\s+(?!['\"]?(openvpn|interface)\b)\S+", text) for text in of_uci)
    if 2 * len(of_uci) > len(lines) and has_a_section and not only_includes:
        return Form.UCI
    commands = [text for text in texts if _COMMAND.search(text[:_MOST_JUDGED])]
    continued = [text for before, text in itertools.pairwise(texts) if before.endswith("\\") or text.startswith("--")]
    if commands and 2 * len({*commands, *continued}) > len(set(texts)):
        return Form.START_COMMAND
    understood = list(filter(None, map(_understood, lines)))
    says_something = any(each.name in TAKEN | _ROLES and each.arguments != _INLINE for each in understood)
    return Form.NATIVE if 2 * len(understood) > len(lines) and says_something else None


def _understood(line: Line) -> Directive | None:
    """Other programs have a `server` or an `auth` too, so a directive's shape counts as well as its name."""
    if line.block or line.text in ("<connection>", "</connection>"):
        name = line.block or "connection"
        return Directive(name, _INLINE, line.number) if name in KNOWN else None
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
