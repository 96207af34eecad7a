"""Which site and which instance of the base stands for which of the candidate's."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from weaklink.configs.config import Config
from weaklink.configs.grammar import Instance
from weaklink.reach import original
from weaklink.scenario.load import Scenario
from weaklink.scenario.parts import Part

Item = TypeVar("Item")
Key = Callable[[Item], Hashable | None]


def paired_parts(old: Scenario, new: Scenario, renames: Mapping[Path, Path]) -> list[tuple[Part | None, Part | None]]:
    """A site is known by its config's path; or, failing that, by all else that its entries say."""

    def is_own(part: Part) -> Hashable | None:
        return None if part.is_site else True

    def earlier_path(part: Part) -> Hashable | None:
        return renames.get(path := original(part.config.path), path) if part.config else None

    def place_in(scenario: Scenario) -> Key[Part]:
        folder = scenario.path.parent.resolve()
        return lambda part: (
            part.config.path.relative_to(folder) if part.config and part.config.path.is_relative_to(folder) else None
        )

    def entries(part: Part) -> Hashable:
        return repr(part.entries)

    def old_path(part: Part) -> Hashable | None:
        return original(part.config.path) if part.config else None

    keys = [(is_own, is_own), (old_path, earlier_path), (place_in(old), place_in(new)), (entries, entries)]
    return _paired(old.parts, new.parts, keys)


def paired_instances(old: Config, new: Config) -> list[tuple[Instance | None, Instance | None]]:
    """By name, and the rest in their order. If another is now the first enabled, it is also held against that one."""

    def name(instance: Instance) -> Hashable:
        return None if instance.name.startswith("@") else instance.name

    def lines(instance: Instance) -> Hashable:
        return tuple((each.name, each.arguments) for each in instance.directives)

    before, after = old.document.contents.instances, new.document.contents.instances
    pairs = _paired(before, after, [(name, name), (lines, lines), (lambda _: True, lambda _: True)])
    was_running = [ours for ours, theirs in pairs if theirs is new.instance and ours and ours.is_enabled]
    is_paired = any(ours is old.instance and theirs is new.instance for ours, theirs in pairs)
    return pairs if is_paired or was_running else [*pairs, (old.instance, new.instance)]


def _paired(
    old: Sequence[Item], new: Sequence[Item], keys: Sequence[tuple[Key[Item], Key[Item]]]
) -> list[tuple[Item | None, Item | None]]:
    """Tries each pair of keys in turn on what is still alone. The result is in the order of `new`, then of `old`."""
    partners: dict[int, int] = {}
    for old_key, new_key in keys:
        waiting: dict[Hashable, list[int]] = {}
        taken = set(partners.values())
        for index, item in enumerate(old):
            if index not in taken and (key := old_key(item)) is not None:
                waiting.setdefault(key, []).append(index)
        for index, item in enumerate(new):
            if index not in partners and (found := waiting.get(new_key(item))):
                partners[index] = found.pop(0)
    kept = [(old[partners[index]] if index in partners else None, item) for index, item in enumerate(new)]
    return [*kept, *((item, None) for index, item in enumerate(old) if index not in partners.values())]
