"""NetworkManager's keyfile, as the directives that its OpenVPN plugin would pass."""

import re

from weaklink.configs.directives import KNOWN
from weaklink.configs.grammar import Contents, Directive, Instance
from weaklink.errors import Unreadable

RENAMED = {
    "tunnel-mtu": "tun-mtu", "fragment-size": "fragment", "static-key": "secret", "ta": "tls-auth",
    "ta-dir": "key-direction", "static-key-direction": "key-direction", "reneg-seconds": "reneg-sec",
    "username": "auth-user-pass", "local-ip": "ifconfig", "remote-ip": "ifconfig", "proxy-server": "http-proxy",
}  # fmt: skip
_SWITCHES = {
    "proto-tcp": ("proto", "tcp"),
    "tap-dev": ("dev-type", "tap"),
    "mssfix": ("mssfix",),
    "compress": ("compress",),
}
_ITS_OWN = re.compile(
    r"(service|connection)-type|user-name|persistent|timeout|.*-pass(word)?-flags|password-flags|.*-pass|password"
    r"|challenge-response-flags|proxy-(type|port|retry)"
)


def network_manager_contents(text: str, source: str) -> Contents:
    entries, surroundings = _entries(text)
    number, service = entries.get("service-type", (1, ""))
    if not service.endswith("openvpn"):
        raise Unreadable(f"{source}:{number}: this NetworkManager connection is not OpenVPN. Name one that is.")
    found: list[Directive] = []
    for key, (line, value) in entries.items():
        if _ITS_OWN.fullmatch(key):
            surroundings.append(Directive(key, (value,), line))
        else:
            found += _directives(key, value, line)
    names = {each.name for each in found}
    if "secret" not in names:
        found.append(Directive("client", (), 0))
    if "dev-type" not in names and not entries.get("dev", (0, ""))[1].startswith("tap"):
        found.insert(0, Directive("dev-type", ("tun",), 0))
    return Contents([Instance("", found)], surroundings)


def _entries(text: str) -> tuple[dict[str, tuple[int, str]], list[Directive]]:
    """Returns the line and value of each key of the group [vpn], and all other lines."""
    entries: dict[str, tuple[int, str]] = {}
    others: list[Directive] = []
    group = ""
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        key, equals, value = map(str.strip, line.partition("="))
        if not line or line.startswith(("#", "```")):
            continue
        if line.startswith("["):
            group = line.lower()
        elif not equals:
            others.append(Directive("", (line,), number))
        elif group == "[vpn]":
            entries[key] = (number, value)
        else:
            others.append(Directive("password" if group == "[vpn-secrets]" else key, (value,), number))
    return entries, others


def _directives(key: str, value: str, line: int) -> list[Directive]:
    name = RENAMED.get(key, key)
    if name not in KNOWN and key not in _SWITCHES:
        return [Directive("", (key, value), line)]
    if value == "no" and key != "allow-compression":
        return []
    if key in _SWITCHES and value == "yes":
        return [Directive(_SWITCHES[key][0], _SWITCHES[key][1:], line)]
    if key == "remote":  # a list, each as host:port:protocol
        remotes = filter(None, re.split(r"[, \t]", value))
        return [Directive(key, (each, "", *re.findall(r":((?:udp|tcp)[\w-]*)$", each)), line) for each in remotes]
    if name not in KNOWN:
        return [Directive("", (key, value), line)]
    return [Directive(name, (value.replace("no-by-default", "no"),), line)]
