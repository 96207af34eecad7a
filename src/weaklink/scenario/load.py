"""From a scenario file to validated cases."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationInfo, create_model

from weaklink.errors import quoted, some_of, suggestion
from weaklink.files import without_home
from weaklink.reach import NotThere, confined_file, short_name
from weaklink.scenario import expand
from weaklink.scenario.case import BUILT_IN_PAYLOADS, HOST, SAME, SETTINGS, Case
from weaklink.scenario.cpu_names import bare, catalogue_name, own_profile, spellings
from weaklink.scenario.document import Node, parse_document
from weaklink.scenario.expand import Axes
from weaklink.scenario.overrides import NONE_GIVEN, Overrides
from weaklink.scenario.parts import Defaults, Part, listed_in
from weaklink.scenario.settings import OPTIONS
from weaklink.scenario.validation import ONE_OR_MANY, Strict, one_or_many, parsed_by, validate

Resolve = Callable[[str, Any], Any]  # from a key and its value to the file, CPU or config that the value names
ReadConfig = Callable[[Path], Defaults]
_MOST_WARNINGS = 10
_MOST_PAYLOAD_FILES = 50  # each is held in memory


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
    config: Defaults | None = None  # but for its sites, which have their own
    parts: Sequence[Part] = ()
    listed: Collection[str] = ()  # the settings that were given several values
    files: dict[str, Path] = field(default_factory=dict)  # profiles and payloads, by the name that cases use
    path: Path = Path()
    warnings: Sequence[str] = ()

    @property
    def notes(self) -> list[str]:
        """What the user should be told before anything runs."""
        return [*self.config_notes, *self.warnings]

    def key_of(self, part: Part) -> str:
        """Returns what a stored run calls a part's config."""
        return os.path.relpath(part.config.path, self.path.parent.resolve()) if part.is_site and part.config else ""

    @property
    def config_notes(self) -> list[str]:
        by_note: dict[str, list[str]] = {}
        for config in (part.config for part in self.parts if part.is_site and part.config):
            for note in config.notes:
                by_note.setdefault(note, []).append(short_name(config.path))
        of_sites = [f"{some_of(names)}: {note}" for note, names in by_note.items()]
        return [*(self.config.notes if self.config else ()), *of_sites]


def parse_scenario(
    text: str,
    path: Path,
    overrides: Overrides,
    read_config: ReadConfig,
    *,
    is_shipped: bool = False,
    config: Defaults | None = None,
) -> Scenario:
    """A user's profile cannot lie beside a shipped scenario, so for those it is sought in the working directory."""
    files: dict[str, Path] = {}
    beside, on_command_line = (
        _Surroundings(folder, files, cache(read_config)).resolve for folder in (path.parent, None)
    )

    def in_file(name: str, value: Any) -> Any:
        is_users = is_shipped and name in ("cpu", "peer_cpu") and own_profile(value, Path())
        return (on_command_line if is_users else beside)(name, value)

    return replace(expanded_scenario(text, path, overrides, in_file, on_command_line, config), files=files)


def expanded_scenario(
    text: str,
    path: Path,
    overrides: Overrides,
    in_file: Resolve,
    on_command_line: Resolve,
    config: Defaults | None = None,
) -> Scenario:
    root = parse_document(text, str(path))
    entries = _given(validate(_ScenarioFile, root, in_file))
    forced = _forced(overrides, on_command_line)
    entries |= forced
    if config:
        entries["config"] = config
    parts = _parts(root, entries, forced)
    grids = [grid for part in parts for grid in part.grids]
    if (total := expand.count(grids)) > expand.MAX_CASES:
        root.fail(f"this makes {total:,} cases; the limit is {expand.MAX_CASES:,}. Shorten some lists.")
    cases, unmatched = expand.expand(grids, entries.get("exclude", []))
    if not cases:
        root.fail("exclude drops every case. Narrow its entries.")
    warnings = [
        f"Warning: {'--set' if 'exclude' in forced else root.child('exclude').child(index).place}: "
        f"entry {index + 1} of exclude matches no case, so it drops nothing. Check its values."
        for index in unmatched[:_MOST_WARNINGS]
    ]
    if "cpu" in forced and any("config" in each and "cpu" in each for each in entries.get("extra_cases", ()) if each):
        warnings.append(f"Warning: --cpu takes the place of each site's own cpu in {path.name}.")
    options = {name: entries[name] for name in OPTIONS if name in entries}
    scenario = Scenario(path.stem, cases, text=text, overrides=overrides, path=path, warnings=warnings, **options)
    return replace(scenario, listed=listed_in(grids), parts=parts)


def _parts(root: Node, given: Mapping[str, Any], forced: Mapping[str, Any]) -> list[Part]:
    shared = {name: given[name] for name in SETTINGS if name in given}
    forced_axes = {name: forced[name] for name in SETTINGS if name in forced}
    extras = {index: entry for index, entry in enumerate(given.get("extra_cases", [])) if entry}
    if any(
        any(each.get("link_queue", ())) or "queueing" in each
        for each in (shared, *(e | forced_axes for e in extras.values()))
    ):
        shared = {"call": [True]} | shared  # queues matter only under a call
    has_sites = any("config" in entry for entry in extras.values())
    if "cpu" not in shared and not has_sites:
        root.fail("cpu is required. Add a line such as `cpu: pi3b-plus`; `weaklink list` shows the CPUs.")
    # --cpu says what the sites run on, and adds no case that is none of theirs.
    has_own_cases = "cpu" in shared and not (has_sites and "cpu" in forced and not root.has("cpu"))
    own: list[Axes] = [{}] if has_own_cases else []
    sites: dict[Path, tuple[Defaults, list[Axes]]] = {}
    for index, entry in extras.items():
        if "cpu" not in shared and "cpu" not in entry:
            root.child("extra_cases").child(index).fail("this entry needs a cpu. Add one, like `cpu: pi3b-plus`.")
        entries = sites.setdefault(entry["config"].path, (entry["config"], []))[1] if "config" in entry else own
        entries.append({name: values for name, values in entry.items() if name != "config"} | forced_axes)
    if "config" in given and not own:
        root.child("config").fail("this config is for no case, as every entry names its own. Add a cpu, or remove it.")
    exclude = given.get("exclude", [])
    parts = [Part(given.get("config"), shared, own, exclude)] if own else []
    return [*parts, *(Part(config, shared, entries, exclude, is_site=True) for config, entries in sites.values())]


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
    read_config: ReadConfig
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
    options = {name: (one(setting.parse), None) for name, setting in OPTIONS.items()} | {"description": (str, "")}

    def entries_with(keys: dict[str, Any]) -> Any:
        entry: Any = Annotated[create_model("CaseEntry", __base__=Strict, **keys), AfterValidator(_case_entry)]
        entry_or_blank: Any = Annotated[entry | None, BeforeValidator(lambda typed: None if typed == "" else typed)]
        return Annotated[list[entry_or_blank], ONE_OR_MANY], None

    case_lists = {"extra_cases": entries_with(axes | {"config": options["config"]}), "exclude": entries_with(axes)}
    keys: dict[str, Any] = axes | options | case_lists
    return create_model("ScenarioFile", __base__=Strict, **keys)


_ScenarioFile = _file_model()
