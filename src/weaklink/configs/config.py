"""What one instance of an OpenVPN config amounts to."""

from dataclasses import dataclass, field
from pathlib import Path

from weaklink.configs.document import Document
from weaklink.configs.effect import Effect
from weaklink.configs.grammar import Directive, Instance
from weaklink.configs.includes import Gathered
from weaklink.configs.offload import Blocker
from weaklink.scenario.case import Value
from weaklink.scenario.parts import Defaults


@dataclass(frozen=True, eq=False)
class Config:
    """Only its name, settings and notes are ever stored. The rest may hold keys and passwords."""

    settings: dict[str, Value]
    notes: list[str]
    ignored: dict[str, list[str]]  # by reason
    offload_blockers: list[Blocker]
    document: Document = field(repr=False)
    instance: Instance = field(repr=False)
    gathered: Gathered = field(repr=False)
    effect: Effect = field(repr=False)

    @property
    def path(self) -> Path:
        return self.document.path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def side(self) -> str:
        return self.effect.side

    @property
    def directives(self) -> list[Directive]:
        return self.gathered.directives


def whole(defaults: Defaults | None) -> Config | None:
    """Returns the config of which a scenario knows only the settings."""
    return defaults if isinstance(defaults, Config) else None
