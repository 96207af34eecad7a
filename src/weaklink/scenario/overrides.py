"""Settings from the command line, which take the place of a file's."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from weaklink.errors import InputError, quoted
from weaklink.scenario.document import Node, normal_key, parse_document
from weaklink.scenario.marks import split_list

_NAMING_FILES = ("cpu", "peer_cpu", "payload", "config")


@dataclass(frozen=True)
class Overrides:
    settings: Sequence[str] = ()  # each --set
    cpus: Sequence[str] = ()  # each --cpu

    @classmethod
    def of(cls, settings: Sequence[str] | None, cpus: Sequence[str] | None) -> "Overrides":
        return cls(settings or (), cpus or ())

    def with_call(self) -> "Overrides":
        return replace(self, settings=[*self.settings, "call=true"])

    @property
    def names_cpu(self) -> bool:
        return bool(self.cpus) or any(normal_key(each.partition("=")[0]) == "cpu" for each in self.settings)

    def as_settings(self) -> list[str]:
        """Returns them all as KEY=VALUE, for the record."""
        return [*self.settings, *([f"cpu={','.join(self.cpus)}"] if self.cpus else [])]

    def nodes(self) -> Iterator[Node]:
        """Yields each as a scenario of one line."""
        yield from map(_setting_node, self.settings)
        if self.cpus:
            named = [Node(name, f"--cpu {quoted(typed)}") for typed in self.cpus for name in _entries("cpu", typed)]
            yield Node({"cpu": Node(named, "--cpu")}, "--cpu")


NONE_GIVEN = Overrides()


def _setting_node(setting: str) -> Node:
    name, equals, typed = setting.partition("=")
    place = f"--set {quoted(setting)}"
    if not equals:
        raise InputError(f"{place}: write it as KEY=VALUE, like --set cipher=AES-128-GCM.")
    entries = _entries(normal_key(name), typed)
    value: str | list[Node] | dict[str, Node] = entries[0]
    if typed.lstrip().startswith(("[", "{")) and not _is_file(normal_key(name), typed):
        value = parse_document(typed, place).value
    elif len(entries) > 1:
        value = [Node(entry, place) for entry in entries]
    return Node({name.strip(): Node(value, place)}, place)


def _entries(name: str, typed: str) -> list[str]:
    return [typed.strip()] if name == "description" or _is_file(name, typed) else split_list(typed)


def _is_file(name: str, typed: str) -> bool:
    """A file's name may hold commas and brackets."""
    with suppress(OSError, ValueError, RuntimeError):
        return name in _NAMING_FILES and any(Path(each).expanduser().is_file() for each in (typed, f"{typed}.yaml"))
    return False
