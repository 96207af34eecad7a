"""From a scenario file to validated cases."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationInfo, create_model

from weaklink.errors import InputError, quoted, suggestion
from weaklink.files import confined_file
from weaklink.scenario import expand
from weaklink.scenario.case import BUILT_IN_PAYLOADS, HOST, SAME, SETTINGS, Case, Value
from weaklink.scenario.cpu_names import bare, catalogue_name, own_profile, spellings
from weaklink.scenario.document import Node, parse_document
from weaklink.scenario.settings import CASE_LISTS, OPTIONS
from weaklink.scenario.validation import ONE_OR_MANY, Strict, parsed_by, validate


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
    overrides: Sequence[str] = ()
    config: Config | None = None
    listed: Collection[str] = ()  # the settings that were given several values
    files: dict[str, Path] = field(default_factory=dict)  # profiles and payloads, by the name that cases use
    path: Path = Path()


def parse_scenario(text: str, path: Path, overrides: Sequence[str], read_config: Callable[[Path], Config]) -> Scenario:
    root = parse_document(text, str(path))
    files: dict[str, Path] = {}
    entries = _given(validate(_ScenarioFile, root, _Surroundings(path.parent, files, read_config)))
    forced: dict[str, Any] = {}
    for override in overrides:
        forced |= _given(validate(_ScenarioFile, _override_node(override), _Surroundings(None, files, read_config)))
    entries |= forced
    if config := entries.get("config"):
        entries = {name: [value] for name, value in config.settings.items()} | entries

    axes = {name: entries[name] for name in SETTINGS if name in entries}
    if "cpu" not in axes:
        root.fail("cpu is required. Add a line such as `cpu: pi3b-plus`; `weaklink list` shows the CPUs.")
    forced_axes = {name: forced[name] for name in SETTINGS if name in forced}
    grids = [axes, *(axes | extra | forced_axes for extra in entries.get("extra_cases", []) if extra)]
    if any("link_queue" in grid or "queueing" in grid for grid in grids):  # they matter only once TCP fills the queues
        grids, axes = [{"call": [True]} | grid for grid in grids], {"call": [True]} | axes
    if (total := expand.count(grids)) > expand.MAX_CASES:
        root.fail(f"this makes {total:,} cases; the limit is {expand.MAX_CASES:,}. Shorten some lists.")
    if not (cases := expand.expand(grids, list(filter(None, entries.get("exclude", []))))):
        root.fail("exclude drops every case. Narrow its entries.")
    listed = [
        name
        for name in SETTINGS
        if any(len(grid.get(name, ())) > 1 or grid.get(name) != axes.get(name) for grid in grids)
    ]
    options = {name: entries[name] for name in OPTIONS if name in entries}
    return Scenario(
        path.stem, cases, text=text, overrides=tuple(overrides), listed=listed, files=files, path=path, **options
    )


def _override_node(override: str) -> Node:
    name, equals, typed = override.partition("=")
    place = f"--set {quoted(override)}"
    if not equals:
        raise InputError(f"{place}: write it as KEY=VALUE, like --set cipher=AES-128-GCM.")
    if typed.lstrip().startswith(("[", "{")):
        value = parse_document(typed, place).value
    elif "," in typed and name != "description":
        value = [Node(part.strip(), place) for part in typed.split(",")]
    else:
        value = typed.strip()
    return Node({name.strip(): Node(value, place)}, place)


@dataclass(frozen=True)
class _Surroundings:
    """Finds the files that values name, and remembers them."""

    folder: Path | None  # confines paths; None for the command line, which may name any file
    files: dict[str, Path]
    read_config: Callable[[Path], Config]

    def resolve(self, name: str, value: Any) -> Any:
        if name == "config":
            return self.read_config(self._path(value))
        if name in ("cpu", "peer_cpu"):
            words = [HOST, SAME] if name == "peer_cpu" else [HOST]
            if own := own_profile(value, self.folder or Path()):
                return self._word_or_file(own.name, [])
            if value.lower() in words:
                return value.lower()
            return catalogue_name(value) or self._word_or_file(value, words, spellings())
        return self._word_or_file(value, BUILT_IN_PAYLOADS) if name == "payload" else value

    def _path(self, typed: str) -> Path:
        return confined_file(typed, self.folder) if self.folder else confined_file(Path(typed).name, Path(typed).parent)

    def _word_or_file(self, typed: str, words: Collection[str], also_known: Collection[str] = ()) -> str:
        for word in words:
            if bare(typed) == word:
                return word
        try:
            path = self._path(typed)
        except ValueError:
            if "." in typed or "/" in typed:
                raise
            raise ValueError(f"{quoted(typed)} is unknown. {suggestion(typed, [*words, *also_known])}") from None
        if not path.stat().st_size:
            raise ValueError(f"{quoted(typed)} is an empty file. Name another.")
        self.files[typed] = path
        return typed


def _resolved(value: Any, info: ValidationInfo) -> Any:
    assert isinstance(info.context, _Surroundings)
    return info.context.resolve(str(info.field_name), value)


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

    def several(kind: Any, fewest: int) -> Any:
        return Annotated[list[kind], Field(min_length=fewest), ONE_OR_MANY, AfterValidator(_without_repeats)], None

    axes = {name: several(one(setting.parse), fewest=1) for name, setting in SETTINGS.items()}
    case_entry: Any = Annotated[create_model("CaseEntry", __base__=Strict, **axes), AfterValidator(_case_entry)]
    entry_or_blank = Annotated[case_entry | None, BeforeValidator(lambda typed: None if typed == "" else typed)]
    options = {name: (one(setting.parse), None) for name, setting in OPTIONS.items()} | {"description": (str, "")}
    case_lists = dict.fromkeys(CASE_LISTS, several(entry_or_blank, fewest=0))
    keys: dict[str, Any] = axes | options | case_lists
    return create_model("ScenarioFile", __base__=Strict, **keys)


_ScenarioFile = _file_model()
