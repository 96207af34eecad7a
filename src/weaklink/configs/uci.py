"""OpenWrt's forms of a config: /etc/config/openvpn, an interface in /etc/config/network, and `uci show` of either."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from weaklink.configs.grammar import Directive
from weaklink.errors import InputError, quoted, suggestion
from weaklink.scenario.algorithms import cipher_names

SHOWN = re.compile(r"\s*[\w-]+\.([\w@\[\]-]+)(?:\.(\w+))?=(.*)")
_FLAGS = ("client", "pull", "tls-client", "tls-server", "fast-io", "ncp-disable", "comp-noadapt", "disable-dco")
_TRUE = ("1", "true", "yes", "on", "enabled")
_SWITCHES = ("enabled", "enable", "disabled", "auto")
_JOINED = ("data-ciphers", "ncp-ciphers")
_QUOTED = re.compile(r"""'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\.""", re.DOTALL)
_TOKEN = re.compile(rf"""#[^\n]*|\n|(?P<word>(?:{_QUOTED.pattern}|[^\s'"\\#]+)+)|(?P<open>['"])""", re.DOTALL)
_NEXT_STATEMENT = re.compile(r"\n[ \t]*(?:(?:option|list|config) |[\w-]+\.[\w@\[\]-]+\.\w+=)")  # within a quote


@dataclass
class _Section:
    kind: str
    options: list[Directive] = field(default_factory=list)

    def value(self, name: str) -> str | None:
        return next((each.first.lower() for each in reversed(self.options) if each.name == name), None)

    @property
    def is_enabled(self) -> bool:
        if self.kind == "interface":
            return self.value("disabled") not in _TRUE and self.value("auto") in (None, *_TRUE)
        return self.value("enabled") in _TRUE or self.value("enable") in _TRUE

    @property
    def directives(self) -> list[Directive]:
        """An interface's `proto` says that it is OpenVPN, so there the tunnel's own has another name."""
        own = [each for each in self.options if each.name not in _SWITCHES]
        if self.kind != "interface":
            return own
        return [
            replace(each, name="proto") if each.name == "ovpnproto" else each for each in own if each.name != "proto"
        ]


def uci_directives(text: str, source: str, instance: str | None) -> tuple[list[Directive], list[str]]:
    """With a note on the instance that was chosen."""
    sections = {
        name: each
        for name, each in _sections(text, source).items()
        if each.kind == "openvpn" or (each.kind == "interface" and each.value("proto") == "openvpn")
    }
    if not sections:
        raise InputError(
            f"{source}:1: this UCI file of OpenWrt's holds no OpenVPN instance. "
            "Name /etc/config/openvpn, or the generated /var/etc/openvpn-NAME.conf."
        )
    if instance and instance not in sections:
        raise InputError(f"{source}: there is no instance {quoted(instance)}. {suggestion(instance, sections)}")
    enabled = [name for name, each in sections.items() if each.is_enabled]
    elsewhere = {name: each.line for name, found in sections.items() for each in found.options if each.name == "config"}
    name = instance or min(enabled or sections, key=lambda name: name in elsewhere)
    if name in elsewhere:
        raise InputError(
            f"{source}:{elsewhere[name]}: the instance {quoted(name)} names another file. Import that one."
        )
    notes = []
    if others := [other for other in sections if other != name and not instance]:
        state = "enabled" if enabled else "the first with settings, as none is enabled"
        notes.append(f"This is the instance {name} ({state}). `import --instance` also takes: {', '.join(others[:8])}.")
    return sections[name].directives, notes


def _statements(text: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """Yields each as a config file would put it, with its first line's number."""
    for number, words in _lines_of_words(text, source):
        if not (shown := SHOWN.fullmatch(words[0])):
            yield number, words
            continue
        values = [shown[3], *words[1:]]
        if shown[2]:
            yield from ((number, ["list" if values[1:] else "option", shown[2], value]) for value in values)
        else:
            yield number, ["config", values[0], shown[1]]


def _lines_of_words(text: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """Splits as a shell does, in one pass. A quoted value may run over several lines."""
    words: list[str] = []
    first = number = 1
    for token in _TOKEN.finditer(text + "\n"):
        if token["open"] or _NEXT_STATEMENT.search(token["word"] or ""):
            raise InputError(f"{source}:{number}: a quote is not closed. Close it.")
        number += token[0].count("\n")
        if token["word"]:
            words.append(_QUOTED.sub(_unquoted, token["word"]).replace("\n", " "))
        elif token[0] == "\n":
            if words:
                yield first, words
            words, first = [], number


def _unquoted(part: re.Match[str]) -> str:
    text = part[0]
    if text[0] == "\\":
        return text[1:]
    return text[1:-1] if text[0] == "'" else re.sub(r'\\(["\\])', r"\1", text[1:-1])


def _sections(text: str, source: str) -> dict[str, _Section]:
    sections: dict[str, _Section] = {}
    current, joined = _Section(""), dict[str, int]()  # where each joined list stands among its options
    for number, words in _statements(text, source):
        keyword, key, *values = [*words, "", ""]
        name, value = key.replace("_", "-"), " ".join(values).strip()
        if keyword == "config":
            current, joined = sections.setdefault(value or f"@{key}[{len(sections)}]", _Section(key)), {}
        elif keyword == "list" and name in joined:
            earlier = current.options[joined[name]]
            try:
                cipher_names(earlier.first)
            except ValueError as error:
                raise InputError(f"{source}:{number}: {name} {error}") from None
            lines = (*earlier.more_lines, number)
            current.options[joined[name]] = replace(earlier, arguments=(f"{earlier.first}:{value}",), more_lines=lines)
        elif keyword in ("option", "list") and value and (name not in _FLAGS or value.lower() in _TRUE):
            joined |= {name: len(current.options)} if name in _JOINED else {}
            current.options.append(Directive(name, tuple([value] if name == "push" else value.split()), number))
    return sections
