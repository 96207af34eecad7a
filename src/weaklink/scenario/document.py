"""YAML as a small tree of text with line numbers. Nothing is typed here, so `no` stays a word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import yaml

from weaklink.errors import InputError, quoted
from weaklink.files import read_text
from weaklink.scenario.marks import AfterBareComma, has_comma_between_digits

_MAX_NODES = 50_000
_MAX_DEPTH = 12
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_KEY_ALIASES = {
    **{"digest": "auth", "compress": "compression", "protocol": "proto", "duration": "seconds"},
    **{"op": "operation", "size": "bytes"},
}


def normal_key(typed: str) -> str:
    key = re.sub(r"[- ]", "_", typed.strip().lower())
    return _KEY_ALIASES.get(key, key)


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    place: str  # "file:line"; for a mapping's value, the line of its key
    size: int = 1  # nodes, with aliases expanded

    def fail(self, problem: str) -> NoReturn:
        raise InputError(f"{self.place}: {problem}")

    def has(self, key: str) -> bool:
        return self.child(key) is not self

    def child(self, step: str | int) -> "Node":
        """Where a key or index leads, or this node if nowhere."""
        if isinstance(self.value, dict):
            spelt_otherwise = (node for key, node in self.value.items() if normal_key(key) == step)
            return self.value.get(str(step)) or next(spelt_otherwise, self)
        return self.value[step] if isinstance(self.value, list) and isinstance(step, int) else self

    def text(self, what: str) -> str:
        if not isinstance(self.value, str):
            self.fail(f"{what} takes a single value here, not a list or a mapping.")
        return self.value

    def items(self) -> "list[Node]":
        """A list's entries; anything else counts as a list of one."""
        return self.value if isinstance(self.value, list) else [self]

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        return [node.plain() for node in self.value] if isinstance(self.value, list) else self.value


class _Builder:
    def __init__(self, events: Iterator[yaml.Event], source: str) -> None:
        self._events, self._source = events, source
        self._anchors: dict[str, Node] = {}
        self._nodes = 0
        self._last_scalar: yaml.ScalarEvent | None = None

    def place(self, event: yaml.Event) -> str:
        return f"{self._source}:{event.start_mark.line + 1 if event.start_mark else 1}"

    def build(self, event: yaml.Event, depth: int = 0) -> Node:
        place, before = self.place(event), self._nodes
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(f"{place}: the alias {quoted(event.anchor)} is not defined. Put the value in quotes.")
            self._count(self._anchors[event.anchor].size, place)
            return self._anchors[event.anchor]
        self._count(1, place)
        if depth > _MAX_DEPTH:
            raise InputError(f"{place}: this is nested too deeply. Flatten it.")
        value: str | list[Node] | dict[str, Node]
        if isinstance(event, yaml.ScalarEvent):
            value = self._text(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.build(entry, depth + 1) for entry in self._until(yaml.SequenceEndEvent)]
        else:
            value = self._mapping(depth)
        node = Node(value, place, self._nodes - before)
        if isinstance(event, yaml.NodeEvent) and event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _text(self, event: yaml.ScalarEvent) -> str:
        before, self._last_scalar = self._last_scalar, event
        text: str = event.value.strip()
        if not (before and before.end_mark and event.start_mark) or before.style or event.style:
            return text
        gap = event.start_mark.line - before.end_mark.line, event.start_mark.column - before.end_mark.column
        return AfterBareComma(text) if gap == (0, 1) else text

    def _mapping(self, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for event in self._until(yaml.MappingEndEvent):
            key = self.build(event, depth + 1)
            name = key.text("A name")
            if name in entries:
                key.fail(f"{quoted(name)} is repeated (first at {entries[name].place}). Keep one; a list is [a, b].")
            value = self.build(next(self._events), depth + 1)
            if entries and not value.value:
                _refuse_split_number(entries[next(reversed(entries))], key)
            entries[name] = Node(value.value, key.place, value.size)
        return entries

    def _until(self, end: type[yaml.Event]) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), end):
            yield event

    def _count(self, nodes: int, place: str) -> None:
        self._nodes += nodes
        if self._nodes > _MAX_NODES:
            raise InputError(f"{place}: over {_MAX_NODES:,} values, with aliases expanded. Shorten the file.")


def _refuse_split_number(value: Node, next_key: Node) -> None:
    """In {rate: 1,5} YAML sees a second name, 5."""
    if has_comma_between_digits([value.value, next_key.value]):
        next_key.fail(
            f"{quoted(f'{value.value},{next_key.value}')} has a comma, which ends a value here. "
            "Write decimals with a dot, and thousands with no mark."
        )


def parse_document(text: str, source: str) -> Node:
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)  # a fence that was copied along from Markdown
    events = yaml.parse(text, Loader=_LOADER)
    builder, root = _Builder(events, source), None
    try:
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                node = builder.build(event)
                if root and node.value:
                    node.fail("a second document begins here. Remove the `---` line, or use two files.")
                root = root or node
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        line = min(mark.line if mark else 0, text.rstrip("\n").count("\n"))
        cure = "Check brackets and indentation, and quote any text that holds a colon."
        # The parser may point past the last line.
        if error.problem_mark and re.match(r" *\t", "\n".join(text.split("\n")[error.problem_mark.line :])):
            line, cure = error.problem_mark.line, "Indent with spaces, not tabs."
        raise InputError(f"{source}:{line + 1}: this is not valid YAML ({error.problem}). {cure}") from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        raise InputError(f"{source}:{line}: there is a control character here. Remove it.") from None
    if root is None or not root.value:
        raise InputError(f"{source}:1: the file is empty. Write lines of the form `name: value`.")
    return root


def load_document(path: Path) -> Node:
    return parse_document(read_text(path), str(path))
