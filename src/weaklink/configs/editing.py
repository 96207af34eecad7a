"""Edits a config in its own form. What is shown of an edit never holds a key, a password or a host."""

import itertools
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from weaklink.configs.config import Config
from weaklink.configs.directives import TAKEN
from weaklink.configs.document import Document
from weaklink.configs.effect import OF_CONNECTION
from weaklink.configs.grammar import Directive, pushed
from weaklink.configs.kinds import Form
from weaklink.configs.network_manager import RENAMED
from weaklink.configs.reading import printable_name

_HARMLESS = TAKEN | {"topology", "disable-dco"}  # whose arguments may be shown
_BYTE_ORDER_MARK = "\ufeff"
_PLAIN_LINE = re.compile(r"""[\w\s:?.='"@\[\]-]*""")  # with no comment, which could hold anything


@dataclass(frozen=True)
class Edit:
    put: Mapping[str, str] = field(default_factory=dict)  # each directive, with its argument
    remove: Collection[str] = ()  # by name; `push compress` for one that is pushed

    def __or__(self, other: "Edit") -> "Edit":
        return Edit({**self.put, **other.put}, [*self.remove, *other.remove])


@dataclass(frozen=True)
class _Replacement:
    line: int  # with no old text, the new one goes after this line
    old: str | None  # as it may be shown
    new: str | None = field(repr=False)
    new_shown: str | None


@dataclass(frozen=True)
class Edited:
    document: Document
    diff: list[str]  # unified, with no context
    steps: list[str]  # the same in words


def can_edit(config: Config, edit: Edit) -> bool:
    """Says whether the edit lies within the config's own file, and that is of a form with one option to a line."""
    if edit == Edit():
        return True
    names_only_a_file = config.document.form is Form.UCI and config.effect.has("config")
    is_in_an_include = any(each.file and _is_touched(each, edit) for each in config.directives)
    return not (config.document.form is Form.START_COMMAND or names_only_a_file or is_in_an_include)


def _is_touched(directive: Directive, edit: Edit) -> bool:
    return _usual_name(directive) in (*edit.put, *edit.remove) or printable_name(directive) in edit.remove


def _usual_name(directive: Directive) -> str:
    return "data-ciphers" if directive.name == "ncp-ciphers" else directive.name


def edited(config: Config, edit: Edit) -> Edited:
    """Returns the config as it is, where `can_edit` says no. Lines that the edit does not name keep their bytes."""
    saved, lines = list(config.document.lines), config.document.text.removesuffix("\n").split("\n")
    wanted = _replacements(config, edit, lines) if can_edit(config, edit) else ()
    replacements = sorted(wanted, key=lambda each: (each.line, each.old is None))
    mark = _BYTE_ORDER_MARK if saved[0].startswith(_BYTE_ORDER_MARK) else ""
    saved[0] = saved[0].removeprefix(mark)
    line_end = "\r\n" if saved[0].endswith("\r\n") else "\n"
    if replacements and not saved[-1].endswith(("\n", "\r")):
        saved[-1] += line_end
    hunks: list[str] = []
    result, done = list[str](), 0
    for (line, is_replaced), group in itertools.groupby(
        replacements, key=lambda each: (each.line, each.old is not None)
    ):
        together = list(group)
        result += saved[done : line - is_replaced]
        new = [each.new + line_end for each in together if each.new is not None]
        hunks.append(f"@@ -{line},{int(is_replaced)} +{len(result) + bool(new)},{len(new)} @@")
        hunks += [f"-{each.old}" for each in together if each.old is not None]
        hunks += [f"+{each.new_shown}" for each in together if each.new_shown is not None]
        result, done = result + new, line
    result += saved[done:]
    result[:1] = [mark + "".join(result[:1])]
    header = [f"--- {config.name}", f"+++ {config.name}"] * bool(hunks)
    steps = [_in_words(config.name, each) for each in replacements]
    return Edited(replace(config.document, lines=tuple(result)), header + hunks, steps)


def _in_words(name: str, each: _Replacement) -> str:
    if each.old is None:
        return f"{name}: add `{str(each.new_shown).strip()}`"
    step = f"change to `{each.new_shown.strip()}`" if each.new_shown else f"remove `{each.old.strip()}`"
    return f"{name}:{each.line}: {step}"


def _replacements(config: Config, edit: Edit, lines: Sequence[str]) -> Iterator[_Replacement]:
    """Every line that could undo the edit goes, and the new one takes the place of the first."""
    form = config.document.form
    directives = [each for each in config.directives if each.line and not each.file]
    last = max((line for each in directives for line in (each.line, *each.more_lines)), default=len(lines))
    first_block = next((number for number, line in enumerate(lines) if line.strip().startswith("<connection>")), None)
    placed, taken = set(), set()
    for each in directives:
        name = _usual_name(each)
        if each.name in ("remote", "local") and "proto" in edit.put and each.arguments[2:]:
            new = re.sub(r"(?i)(?<=[\s:])tcp[46]?(-client)?(?=['\"]?(\s|,|$))", edit.put["proto"], lines[each.line - 1])
            if each.line not in taken and new != lines[each.line - 1]:
                taken.add(each.line)
                yield _Replacement(each.line, f"{name} … tcp", new, f"{name} … {edit.put['proto']}")
        elif _is_touched(each, edit):
            for line in sorted({each.line, *each.more_lines} - taken):
                is_first = name in edit.put and (name, each.connection) not in placed
                new_line = _written(form, name, edit.put[name], lines[line - 1]) if is_first else None
                placed.add((name, each.connection))
                taken.add(line)
                yield _Replacement(line, _shown(each, lines[line - 1]), new_line, new_line)
    for name in (name for name in edit.put if (name, 0) not in placed):
        after = (
            last
            if form is not Form.NATIVE
            else first_block
            if first_block is not None and name in OF_CONNECTION
            else len(lines)
        )
        if new_line := _written(form, name, edit.put[name], "" if form is Form.NATIVE else lines[last - 1]):
            yield _Replacement(after, None, new_line, new_line)


def _shown(directive: Directive, line: str) -> str:
    is_harmless = (pushed(directive) or directive.name) in _HARMLESS and len(directive.arguments) <= 2
    return line if is_harmless and _PLAIN_LINE.fullmatch(line) else f"{printable_name(directive)} …"


def _written(form: Form, name: str, argument: str, beside: str) -> str | None:
    """In the manner of the line that it stands beside. None where the form has no way to say it."""
    indent = beside[: len(beside) - len(beside.lstrip())]
    if form is Form.NATIVE:
        return f"{indent}{name} {argument}".rstrip()
    if form is Form.NETWORK_MANAGER:
        key = next((key for key, directive in RENAMED.items() if directive == name), name)
        is_known = name in ("data-ciphers", "mssfix", "tun-mtu")
        return "proto-tcp=no" if name == "proto" else f"{key}={argument}" if is_known else None
    key = "ovpnproto" if name == "proto" and "ovpnproto" in beside else name.replace("-", "_")
    if section := re.match(r"\s*([\w-]+\.[\w@\[\]-]+)\.\w+=", beside):
        return f"{section[1]}.{key}='{argument or 1}'"
    return f"{indent}{'list' if name == 'data-ciphers' else 'option'} {key} '{argument or 1}'"
