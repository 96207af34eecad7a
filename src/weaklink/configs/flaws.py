"""What weaklink reads past in a config, and OpenVPN does not: slips of typing, and what pasting leaves behind."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from weaklink.configs.directives import VALUE_COUNTS
from weaklink.configs.document import Document
from weaklink.configs.grammar import Directive, outer_lines
from weaklink.configs.kinds import Form
from weaklink.reach import short_name

_LONGEST_LINE_BYTES = 255  # with its line end; OPTION_LINE_SIZE in OpenVPN's options.h
_QUOTED = r""""(?:\\.|[^"\\])*"|'[^']*'"""
_QUOTED_OR_COMMENT = re.compile(rf"({_QUOTED})|(?<![^ \t])[#;].*")
_ODD_SPACE = re.compile(r"[^\S \t\r\n\f\v]|[\u200b-\u200f\u2060\ufeff\x1a]")
_CURLY_QUOTE = re.compile(r"(?<![^\s=])[“”„«‘’]")
_ODD_DASH = re.compile(r"(?:^\s*[\w-]*|(?<=\s))([\u2010-\u2015\u2212])")
_BAD_BACKSLASH = re.compile(r"""'[^']*'|\\[\\"\s]|(\\.)""")


@dataclass(frozen=True)
class Flaw:
    what: str
    cure: str = field(compare=False)
    place: str = field(compare=False)

    def __str__(self) -> str:
        return f"{self.place} has {self.what}, which OpenVPN does not accept. {self.cure}"


def flaws(document: Document) -> Iterator[Flaw]:
    name = short_name(document.path)
    if document.encoding.startswith("utf-16"):
        yield Flaw("the encoding UTF-16", "Save it as UTF-8", name)
        return
    blocks = (line for line in outer_lines(document.text) if line.body)
    opaque = {line.number + offset for line in blocks for offset in range(1, len(line.body or ()) + 1)}
    stating = {each.line for instance in document.contents.instances for each in instance.directives}
    for number, line in enumerate(document.lines, 1):
        if number not in opaque:
            saved = line.removeprefix("\ufeff") if number == 1 else line
            for what, cure in _of_line(saved, document, states_an_option=number in stating):
                yield Flaw(what, cure, f"{name}:{number}")
    for each in document.contents.instances[0].directives if document.form is Form.NATIVE else ():
        for what, cure in _of_values(each):
            yield Flaw(what, cure, f"{name}:{each.line}")


def _of_values(directive: Directive) -> Iterator[tuple[str, str]]:
    name, count = directive.name, len(directive.arguments)
    if directive.first != "[inline]" and count not in (allowed := VALUE_COUNTS.get(name, [count])):
        cure = "Put quotes round a value that has spaces" if count > allowed[-1] else f"Give it {allowed[0]}"
        yield f"`{name}` with {count} value{'' if count == 1 else 's'}", cure
    elif name == "keepalive" and re.fullmatch(r"[0-9]{1,9} [0-9]{1,9}", " ".join(directive.arguments)):
        interval, timeout = map(int, directive.arguments)
        if not 0 < 2 * interval <= timeout:
            yield "a `keepalive` whose second value is not at least twice its first", "Write it like `keepalive 10 60`"


def _of_line(line: str, document: Document, *, states_an_option: bool) -> Iterator[tuple[str, str]]:
    is_native = document.form is Form.NATIVE
    code = _QUOTED_OR_COMMENT.sub(lambda found: found[1] or "", line)
    if not (is_native or states_an_option):  # a name or a description may hold anything
        code = re.split(r"""[='"]""", code)[0]
    unquoted = re.sub(_QUOTED, '""', code)
    if line.lstrip().startswith("```"):
        yield "a code fence (```)", "Remove the line"
    elif space := _ODD_SPACE.search(code):
        yield _named(space[0]), "Retype the line"
    elif quote := _CURLY_QUOTE.search(unquoted):
        yield f"a curly quote ({quote[0]}, U+{ord(quote[0]):04X})", 'Type a straight one: "'
    elif dash := _ODD_DASH.search(unquoted):
        yield _named(dash[1]), "Type a plain hyphen"
    elif line.endswith("\r") and line.strip():
        yield "a carriage return with no line feed", "Save it with Unix or Windows line ends"
    elif is_native and any(_BAD_BACKSLASH.findall(code)):
        yield "a single backslash", "Write two, or a forward slash"
    elif is_native and len(line.encode(document.encoding, "surrogateescape")) > _LONGEST_LINE_BYTES:
        yield f"a line of over {_LONGEST_LINE_BYTES} bytes", "Shorten it, even if it is a comment"


def _named(character: str) -> str:
    return f"the character U+{ord(character):04X} ({unicodedata.name(character, 'a control character').lower()})"
