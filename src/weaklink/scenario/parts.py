"""The parts of a scenario: the cases that rest on each config."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from weaklink.scenario import expand
from weaklink.scenario.case import SETTINGS, Case, Value
from weaklink.scenario.expand import Axes


class Defaults(Protocol):
    """An OpenVPN config, as far as a scenario needs it."""

    @property
    def path(self) -> Path: ...

    @property
    def settings(self) -> Mapping[str, Value]: ...

    @property
    def notes(self) -> Sequence[str]: ...


@dataclass(frozen=True, eq=False)
class Part:
    """The scenario's own cases, or those of one site: the entries of `extra_cases` that name one config."""

    config: Defaults | None
    shared: Axes  # what the scenario and the command line say of all cases
    entries: Sequence[Axes]  # each overrides that, and adds cases
    exclude: Sequence[Axes | None] = ()
    is_site: bool = False

    @property
    def grids(self) -> list[Axes]:
        given = {name: [value] for name, value in self.config.settings.items()} if self.config else {}
        given |= {name: list(values) for name, values in self.shared.items()}
        axes = {name: given[name] for name in SETTINGS if name in given}
        return [{**axes, **entry} for entry in self.entries]

    @property
    def cases(self) -> list[Case]:
        return expand.expand(self.grids, self.exclude)[0]

    def sets(self, name: str) -> bool:
        """Says whether the user gave this setting for all its cases, so that the config's value counts for nothing."""
        return name in self.shared or all(name in entry for entry in self.entries)


def listed_in(grids: Sequence[Axes]) -> list[str]:
    """Returns the settings that are given several values."""
    return [
        name
        for name in SETTINGS
        if any(len(grid.get(name, ())) > 1 or grid.get(name) != grids[0].get(name) for grid in grids)
    ]
