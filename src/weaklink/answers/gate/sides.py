"""What a gate compares: files, each with its base; and cases, each with its counterpart."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from weaklink.cpu.predict import Catalogue
from weaklink.errors import InputError, Unreadable
from weaklink.results.metrics import THROUGHPUT, Metric
from weaklink.results.result import Result
from weaklink.results.run import Run
from weaklink.results.verdict import About
from weaklink.scenario.case import Case, Value
from weaklink.scenario.load import Scenario
from weaklink.scenario.parts import Defaults, Part


@dataclass(frozen=True)
class Terms:
    threshold_percent: float
    budget_seconds: float | None = None
    metric: Metric = THROUGHPUT
    accepted: Collection[About] = ()  # the objections that become warnings


@dataclass(frozen=True, eq=False)
class Side:
    """One version of a file."""

    scenario: Scenario
    paths: Sequence[Path]  # its own, then those of all that it names

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.scenario.cases, self.scenario.files)

    def profiles_of(self, case: Case) -> dict[str, str]:
        """Returns the text of each profile that a case rests on, by name."""
        return {cpu.name: cpu.text for cpu in self.catalogue.with_parents([case.cpu, case.peer_profile])}

    def foundation_of(self, case: Case) -> object:
        """Returns all besides its settings that decides a case's figure."""
        return self.profiles_of(case), self.catalogue.payloads[case.payload].digest


@dataclass(frozen=True)
class NoBase:
    why: str
    is_certain: bool = True  # that nothing worked before, so that the candidate only has to run


NEW = NoBase("new")


def no_base_from(error: InputError) -> NoBase:
    """A base that is wrong in itself never worked. One that is only missing, or foreign to weaklink, may have."""
    if isinstance(error, Unreadable):
        return NoBase(f"the base cannot be read: {error}".removesuffix("."), is_certain=False)
    return NoBase(f"the base was broken ({str(error).split('. ')[0].removesuffix('.')})")


@dataclass(frozen=True)
class Piece:
    """One part of one version of a file."""

    side: Side
    part: Part

    def with_config(self, config: Defaults) -> "Piece":
        return Piece(self.side, replace(self.part, config=config))


@dataclass(frozen=True)
class UnreadConfig:
    """Takes the place of a base's config that cannot be read, so that the scenario's other sites are still compared."""

    path: Path
    instead: NoBase
    settings: Mapping[str, Value] = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class GatedFile:
    name: str
    candidate: Side | None  # None where it is gone or cannot be judged; `base` then says which
    base: Side | Run | NoBase
    renamed_from: str = ""


@dataclass(frozen=True)
class Inputs:
    files: Sequence[GatedFile]
    commit: str = ""  # that the bases are from
    changed: Sequence[str] = ()  # since then, of the files that were read
    renames: Mapping[Path, Path] = field(default_factory=dict)  # the earlier path, by today's
    warnings: Sequence[str] = ()
    earlier_configs: Mapping[Path, Defaults] = field(default_factory=dict)  # of those that no base names


@dataclass(frozen=True)
class Entrant:
    side: Side
    case: Case


@dataclass(frozen=True)
class Matchup:
    """A case for the lab. With no base, it only has to run."""

    file: str
    name: str
    candidate: Entrant
    base: Entrant | Result | None
    remark: str = ""  # goes with its verdict
