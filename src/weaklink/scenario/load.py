"""From a scenario file to validated cases."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationInfo, create_model

from weaklink.errors import quoted, suggestion
from weaklink.files import without_home
from weaklink.reach import NotThere, confined_file
from weaklink.scenario import expand
from weaklink.scenario.case import BUILT_IN_PAYLOADS, HOST, SAME, SETTINGS, Case, Value
from weaklink.scenario.cpu_names import bare, catalogue_name, own_profile, spellings
from weaklink.scenario.document import parse_document
from weaklink.scenario.overrides import NONE_GIVEN, Overrides
from weaklink.scenario.settings import CASE_LISTS, OPTIONS
from weaklink.scenario.validation import ONE_OR_MANY, Strict, one_or_many, parsed_by, validate

Resolve = Callable[[str, Any], Any]  # from a key and its value to the file, CPU or config that the value names
_MOST_WARNINGS = 10
_MOST_PAYLOAD_FILES = 50  # each is held in memory


@dataclass(frozen=True)
class Blocker:
    """Something in a config, or missing from it, that turns kernel offload off."""

    directive: str
    line: int | None
    why: str
    only_in_2_6: bool = False

    def __str__(self) -> str:
        return f"line {self.line}, `{self.directive}`: {self.why}" if self.line else self.why


@dataclass(frozen=True)
class Config:
    """What an OpenVPN config amounts to. Only its name, settings and notes are ever stored."""

    path: Path
    side: str  # server, client or peer
    settings: dict[str, Value]
    notes: list[str]
    ignored: dict[str, list[str]]  # by reason
    offload_blockers: list[Blocker]
    text: str = field(repr=False)  # it may hold keys and passwords
    instance: str | None = None

    @property
    def name(self) -> str:
        return self.path.name


@dataclass(frozen=True)
class Scenario:
    name: str
    cases: Sequence[Case]
    description: str = ""
    seconds: float | None = None
    repeats: int | None = None
    precision: float | None = None  # percent
    min_mbit_s: float | None = None
    text: str = ""
    overrides: Overrides = NONE_GIVEN
    config: Config | None = None
    listed: Collection[str] = ()  # the settings that were given several values
    files: dict[str, Path] = field(default_factory=dict)  # profiles and payloads, by the name that cases use
    path: Path = Path()
    warnings: Sequence[str] = ()

    @property
    def notes(self) -> list[str]:
        """What the user should be told before anything runs."""
        return [*(self.config.notes if self.config else ()), *self.warnings]


def parse_scenario(
    text: str, path: Path, overrides: Overrides, read_config: Callable[[Path], Config], *, is_shipped: bool = False
) -> Scenario:
    """A user's profile cannot lie beside a shipped scenario, so for those it is sought in the working directory."""
    files: dict[str, Path] = {}
    beside, on_command_line = (_Surroundings(folder, files, read_config).resolve for folder in (path.parent, None))

    def in_file(name: str, value: Any) -> Any:
        is_users = is_shipped and name in ("cpu", "peer_cpu") and own_profile(value, Path())
        return (on_command_line if is_users else beside)(name, value)

    return replace(expanded_scenario(text, path, overrides, in_file, on_command_line), files=files)


def expanded_scenario(
    text: str, path: Path, overrides: Overrides, in_file: Resolve, on_command_line: Resolve
) -> Scenario:
    root = parse_document(text, str(path))
    entries = _given(validate(_ScenarioFile, root, in_file))
    forced = _forced(overrides, on_command_line)
    entries |= forced
    if config := entries.get("config"):
        entries = {name: [value] for name, value in config.settings.items()} | entries

    axes = {name: entries[name] for name in SETTINGS if name in entries}
    if "cpu" not in axes:
        root.fail("cpu is required. Add a line such as `cpu: pi3b-plus`; `weaklink list` shows the CPUs.")
    forced_axes = {name: forced[name] for name in SETTINGS if name in forced}
    grids = [axes, *(axes | extra | forced_axes for extra in entries.get("extra_cases", []) if extra)]
    if any(any(grid.get("link_queue", ())) or "queueing" in grid for grid in grids):  # they matter only under a call
        grids, axes = [{"call": [True]} | grid for grid in grids], {"call": [True]} | axes
    if (total := expand.count(grids)) > expand.MAX_CASES:
        root.fail(f"this makes {total:,} cases; the limit is {expand.MAX_CASES:,}. Shorten some lists.")
    cases, unmatched = expand.expand(grids, entries.get("exclude", []))
    if not cases:
        root.fail("exclude drops every case. Narrow its entries.")
    listed = [
        name
        for name in SETTINGS
        if any(len(grid.get(name, ())) > 1 or grid.get(name) != axes.get(name) for grid in grids)
    ]
    warnings = [
        f"Warning: {'--set' if 'exclude' in forced else root.child('exclude').child(index).place}: "
        f"entry {index + 1} of exclude matches no case, so it drops nothing. Check its values."
        for index in unmatched[:_MOST_WARNINGS]
    ]
    options = {name: entries[name] for name in OPTIONS if name in entries}
    return Scenario(
        path.stem, cases, text=text, overrides=overrides, listed=listed, path=path, warnings=warnings, **options
    )


def _forced(overrides: Overrides, resolve: Resolve) -> dict[str, Any]:
    forced: dict[str, Any] = {}
    for node in overrides.nodes():
        for name, value in _given(validate(_ScenarioFile, node, resolve)).items():
            if forced.setdefault(name, value) != value:
                cure = "Give it once; for several values, write a,b." if name in SETTINGS else "Give it once."
                node.fail(f"{name} is given twice on the command line, with different values. {cure}")
    return forced


@dataclass(frozen=True)
class _Surroundings:
    """Finds the files that values name, and remembers them."""

    folder: Path | None  # confines paths; None for the command line, which may name any file
    files: dict[str, Path]
    read_config: Callable[[Path], Config]
    payloads: set[Path] = field(default_factory=set)

    def resolve(self, name: str, value: Any) -> Any:
        if name == "config":
            return self.read_config(self._path(value))
        if name in ("cpu", "peer_cpu"):
            words = [HOST, SAME] if name == "peer_cpu" else [HOST]
            if own := own_profile(value, self.folder or Path()):
                return self._word_or_file(own, [])
            if value.lower() in words:
                return value.lower()
            return catalogue_name(value) or self._word_or_file(value, words, spellings())
        return self._payload(value) if name == "payload" else value

    def _payload(self, typed: str) -> str:
        if (name := self._word_or_file(typed, BUILT_IN_PAYLOADS)) in self.files:
            self.payloads.add(self.files[name])
        if len(self.payloads) > _MOST_PAYLOAD_FILES:
            raise ValueError(f"names over {_MOST_PAYLOAD_FILES} files, which is the limit. Use fewer.")
        return name

    def _path(self, typed: str) -> Path:
        if self.folder:
            return confined_file(typed, self.folder)
        path = Path(os.path.expanduser(typed))  # noqa: PTH111 - pathlib's would fail on an unknown user
        return confined_file(path.name, path.parent)

    def _word_or_file(self, typed: str, words: Collection[str], also_known: Collection[str] = ()) -> str:
        for word in words:
            if bare(typed) == word:
                return word
        try:
            path = self._path(typed)
        except NotThere:
            if "." in typed or "/" in typed:
                raise
            raise NotThere(f"{quoted(typed)} is unknown. {suggestion(typed, [*words, *also_known])}") from None
        if not path.stat().st_size:
            raise ValueError(f"{quoted(typed)} is an empty file. Name another.")
        if self.files.setdefault(name := without_home(typed), path) != path:
            raise ValueError(f"{quoted(typed)} has the same name as another file of this run. Rename one.")
        return name


def _resolved(value: Any, info: ValidationInfo) -> Any:
    assert callable(info.context)
    return info.context(str(info.field_name), value)


def _given(model: BaseModel) -> dict[str, Any]:
    return {name: value for name, value in model if name in model.model_fields_set}


def _without_repeats(values: list[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _case_entry(entry: BaseModel, info: ValidationInfo) -> Mapping[str, Any]:
    if not (settings := _given(entry)):
        raise ValueError(f"an entry of {info.field_name} is empty. Give it a setting, or remove it.")
    return settings


def _file_model() -> type[Strict]:
    """It follows from the table of settings."""

    def one(parse: Callable[[str], Any]) -> Any:
        return Annotated[Any, parsed_by(parse, _resolved)]

    def several(parse: Callable[[str], Any]) -> Any:
        kind: Any = one(parse)
        return Annotated[list[kind], Field(min_length=1), one_or_many(parse), AfterValidator(_without_repeats)], None

    axes = {name: several(setting.parse) for name, setting in SETTINGS.items()}
    case_entry: Any = Annotated[create_model("CaseEntry", __base__=Strict, **axes), AfterValidator(_case_entry)]
    entry_or_blank: Any = Annotated[case_entry | None, BeforeValidator(lambda typed: None if typed == "" else typed)]
    options = {name: (one(setting.parse), None) for name, setting in OPTIONS.items()} | {"description": (str, "")}
    case_lists = dict.fromkeys(CASE_LISTS, (Annotated[list[entry_or_blank], ONE_OR_MANY], None))
    keys: dict[str, Any] = axes | options | case_lists
    return create_model("ScenarioFile", __base__=Strict, **keys)


_ScenarioFile = _file_model()
