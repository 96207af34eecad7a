"""OpenWrt's forms of a config: /etc/config/openvpn, an interface in /etc/config/network, and `uci show` of either.

It follows OpenWrt's openvpn.init, which writes OpenVPN's own form from these.
"""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from weaklink.configs.grammar import Contents, Directive, Instance
from weaklink.configs.shell_words import statements
from weaklink.errors import InputError, Unreadable
from weaklink.scenario.algorithms import cipher_names

SHOWN = re.compile(r"\s*[\w-]+\.([\w@\[\]-]+)(?:\.(\w+))?=(.*)")
_FLAGS = (
    *("client", "pull", "tls-client", "tls-server", "fast-io", "ncp-disable", "comp-noadapt", "disable-dco"),
    "remote-random",
)
_TRUE = ("1", "true", "yes", "on", "enabled")
_SWITCHES = ("enabled", "enable", "disabled", "auto")
_JOINED = ("data-ciphers", "ncp-ciphers")
_RENAMED = {"username": "auth-user-pass", "password": "auth-user-pass", "cert-password": "askpass"}
_HEEDED_BESIDE_A_FILE = ("config", "dev", "dev-type", "auth-user-pass", "askpass")


@dataclass
class _Section:
    kind: str = ""
    values: dict[str, list[tuple[str, int]]] = field(default_factory=dict)  # by key, each with its line
    keywords: dict[str, str] = field(default_factory=dict)  # by key: option, list, or shown where it could be either

    def put(self, keyword: str, key: str, value: str, line: int) -> None:
        if keyword != "list":
            self.values.pop(key, None)
        self.keywords[key] = keyword
        if value:
            self.values.setdefault(key, []).append((value, line))

    def word(self, key: str) -> str | None:
        return self.values[key][-1][0].lower() if key in self.values else None

    @property
    def is_openvpn(self) -> bool:
        return self.kind == "openvpn" or (self.kind == "interface" and self.word("proto") == "openvpn")

    @property
    def is_enabled(self) -> bool:
        if self.kind == "interface":
            return self.word("disabled") not in _TRUE and self.word("auto") in (None, *_TRUE)
        return self.word("enabled") in _TRUE or self.word("enable") in _TRUE


def uci_contents(text: str, source: str) -> Contents:
    sections, surroundings = _sections(text, source)
    instances = [_instance(name, each, source) for name, each in sections.items() if each.is_openvpn]
    if not instances:
        raise Unreadable(
            f"{source}:1: this UCI file of OpenWrt's holds no OpenVPN instance. "
            "Name /etc/config/openvpn, or the generated /var/etc/openvpn-NAME.conf."
        )
    for section in (each for each in sections.values() if not each.is_openvpn):
        surroundings += [
            Directive(key, (value,), line) for key, values in section.values.items() for value, line in values
        ]
    return Contents(instances, surroundings)


def _sections(text: str, source: str) -> tuple[dict[str, _Section], list[Directive]]:
    """Returns them by name, and the lines that UCI does not know."""
    sections: dict[str, _Section] = {}
    strays: list[Directive] = []
    counts: Counter[str] = Counter()
    current = sections[""] = _Section()
    for words in statements(text, source):
        (keyword, *rest), line = (word.text for word in words), words[0].line
        if shown := SHOWN.fullmatch(keyword):
            _put_shown(sections.setdefault(shown[1], _Section()), shown[2], [shown[3], *rest], line)
        elif keyword == "config" and rest:
            kind, name = rest[0], " ".join(rest[1:])
            current = sections.setdefault(name or f"@{kind}[{counts[kind]}]", _Section(kind))
            counts[kind] += 1
        elif keyword in ("option", "list") and rest:
            current.put(keyword, rest[0].replace("_", "-"), " ".join(rest[1:]).strip(), line)
        elif keyword != "package" and not keyword.startswith("```"):
            strays.append(Directive("", (keyword, *rest), line))
    return sections, strays


def _put_shown(section: _Section, key: str | None, values: list[str], line: int) -> None:
    if not key:
        section.kind = values[0]
        return
    for index, value in enumerate(values):
        section.put("list" if index else "shown", key.replace("_", "-"), value, line)


def _instance(name: str, section: _Section, source: str) -> Instance:
    heeded: list[Directive] = []
    unheeded: list[Directive] = []
    notes: list[str] = []
    by_init_script = section.kind == "openvpn"
    for key in (key for key in section.values if key not in _SWITCHES):
        if key == "proto" and not by_init_script:  # it says that this interface is OpenVPN's
            continue
        directives = _directives(key, section, source)
        spelt = key.replace("-", "_")
        if key in _JOINED and by_init_script and section.keywords[key] == "option":
            notes.append(
                f"Warning: OpenWrt ignores `option {spelt}` on line {directives[0].line}. "
                f"Write a line `list {spelt}` for each cipher."
            )
            unheeded += directives
            continue
        if key in _JOINED and by_init_script and section.keywords[key] == "shown":
            notes.append(f"Assumed: {spelt} is a `list`. `uci show` does not tell, and OpenWrt ignores an `option`.")
        heeded += directives
    if by_init_script and "config" in section.values:
        unheeded += [each for each in heeded if each.name not in _HEEDED_BESIDE_A_FILE]
        heeded = [each for name in _HEEDED_BESIDE_A_FILE for each in heeded if each.name == name]
    return Instance(name, heeded, section.is_enabled, notes, unheeded)


def _directives(key: str, section: _Section, source: str) -> list[Directive]:
    values = section.values[key]
    if key in _JOINED:
        return [_joined(key, values, source)]
    if key in _FLAGS:
        return [Directive(key, (), values[-1][1])] if section.word(key) in _TRUE else []
    name = "proto" if key == "ovpnproto" and section.kind == "interface" else _RENAMED.get(key, key)
    return [Directive(name, _arguments(name, value), line) for value, line in values]


def _arguments(name: str, value: str) -> tuple[str, ...]:
    if name in ("push", "config"):
        return (value,)
    return () if (name, value) == ("compress", "frames_only") else tuple(value.split())


def _joined(key: str, values: list[tuple[str, int]], source: str) -> Directive:
    joined = Directive(key, (values[0][0],), values[0][1])
    for value, line in values[1:]:
        try:
            cipher_names(joined.first)
        except ValueError as error:
            raise InputError(f"{source}:{line}: {key} {error}") from None
        joined = replace(joined, arguments=(f"{joined.first}:{value}",), more_lines=(*joined.more_lines, line))
    return joined
