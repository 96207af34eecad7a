"""Splits an OpenVPN config into directives. Errors never quote the file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from weaklink.configs.directives import KNOWN, TAKEN
from weaklink.errors import InputError

_TOKEN = re.compile(r"""\s*(?:([#;].*)|"((?:\\.|[^"\\])*)"|'([^']*)'|((?:\\.|[^\s"'])(?:\\.|\S)*))""")
_OPENING_TAG = re.compile(r"\s*<([\w-]+)>\s*(?:[#;].*)?")


@dataclass(frozen=True)
class Directive:
    name: str
    arguments: tuple[str, ...] = field(repr=False)
    line: int
    connection: int = 0  # which <connection> block it stands in
    more_lines: tuple[int, ...] = ()  # that it also takes up
    file: str = ""  # the included file that it stands in
    order: int = 0  # among all that OpenVPN reads, from whichever file

    @property
    def first(self) -> str:
        return self.arguments[0] if self.arguments else ""

    def place(self, config: Path | str) -> str:
        return f"{self.file or config}:{self.line}"


@dataclass(frozen=True)
class Instance:
    """What one OpenVPN process is given."""

    name: str
    directives: Sequence[Directive]
    is_enabled: bool = True
    notes: Sequence[str] = ()
    unheeded: Sequence[Directive] = ()  # what is meant for it, and never reaches it


@dataclass(frozen=True)
class Contents:
    """Every line of a file that is not blank or a comment is in one of these."""

    instances: Sequence[Instance]
    surroundings: Sequence[Directive] = ()  # such as a router's other interfaces


@dataclass(frozen=True)
class Line:
    number: int
    text: str = field(repr=False)
    block: str = ""  # its tag, if this opens an inline block
    body: tuple[str, ...] | None = field(default=(), repr=False)  # None if that is never closed


def tokens(line: str) -> list[str] | None:
    """None if a quote is left open. `#` and `;` begin a comment only where a token would."""
    found, position, line = [], 0, line.rstrip()
    while position < len(line):
        if not (token := _TOKEN.match(line, position)):
            return None
        if token[1]:
            break
        found.append(token[3] if token[3] is not None else re.sub(r"\\(.)", r"\1", token[2] or token[4] or ""))
        position = token.end()
    return found


def outer_lines(text: str) -> Iterator[Line]:
    """Less blank lines and comments. What stands in an inline block is opaque."""
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        if (tag := _OPENING_TAG.fullmatch(line)) and tag[1] != "connection":
            body: list[str] = []
            for _, inner in lines:
                if inner.strip().startswith(f"</{tag[1]}>"):
                    yield Line(number, line, tag[1], tuple(body))
                    break
                body.append(inner.strip())
            else:
                yield Line(number, line, tag[1], None)
        elif line.strip() and not line.lstrip().startswith(("#", ";", "```")):
            yield Line(number, line.strip())


def directive_of(words: list[str], number: int, connection: int = 0) -> Directive:
    name, *arguments = words[2:] if words[:2] == ["setenv", "opt"] and words[2:] else words
    return Directive(name.removeprefix("--"), tuple(arguments), number, connection)


def pushed_directives(push: Directive) -> list[Directive]:
    """Returns what a client would make of a `push`. Anything odd is one directive with no name."""
    options = [tokens(option) for option in push.first.split(",")]
    if len(push.arguments) != 1 or not all(options):
        return [replace(push, name="")]
    found = (directive_of(words, push.line) for words in options if words)
    return [replace(push, name=each.name, arguments=each.arguments) for each in found]


def pushed(directive: Directive) -> str:
    """Returns the name of the option that it pushes, if that is a known one."""
    name = pushed_directives(directive)[0].name if directive.name == "push" else ""
    return name if name in KNOWN else ""


def native_contents(text: str, source: str) -> Contents:
    return Contents([Instance("", list(_native_directives(text, source)))])


def _native_directives(text: str, source: str) -> Iterator[Directive]:
    blocks = connection = 0
    for line in outer_lines(text):
        if line.body is None:
            raise InputError(f"{source}:{line.number}: this <block> is never closed. Add its closing line.")
        if line.block:
            name = line.block if line.block in KNOWN - TAKEN - {"config"} else ""
            yield Directive(name, ("[inline]", line.block, *line.body), line.number, connection)
        elif (words := tokens(line.text)) is None:
            raise InputError(f"{source}:{line.number}: a quote is not closed. Close it.")
        elif words[0] == "<connection>":
            connection = blocks = blocks + 1
        elif words[0] == "</connection>":
            connection = 0
        else:
            yield directive_of(words, line.number, connection)
