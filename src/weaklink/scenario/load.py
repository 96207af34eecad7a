"""From a scenario file to validated cases."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from weaklink.errors import InputError, quoted, suggestion
from weaklink.files import confined_file, read_text
from weaklink.resources import shipped
from weaklink.scenario import expand
from weaklink.scenario.case import BUILT_IN_PAYLOADS, HOST, SAME, Case
from weaklink.scenario.config import Config, load_config, parse_config
from weaklink.scenario.config_grammar import looks_like_config
from weaklink.scenario.document import Node, parse_document
from weaklink.scenario.settings import AXES, CASE_LISTS, OPTIONS, Setting

_KEY_ALIASES = {"digest": "auth", "compress": "compression", "protocol": "proto", "duration": "seconds"}


@dataclass(frozen=True)
class Scenario:
    name: str
    cases: Sequence[Case]
    description: str = ""
    seconds: float = 2.0
    repeats: int = 3
    min_mbit_s: float | None = None
    text: str = ""
    overrides: Sequence[str] = ()
    config: Config | None = None
    listed: Collection[str] = ()  # the settings that were given several values
    files: dict[str, Path] = field(default_factory=dict)  # profiles and payloads, by the name that cases use


def find_scenario(name_or_path: str) -> Path:
    path, known = Path(name_or_path), shipped("scenarios")
    for candidate in (path, Path(f"{path}.yaml"), Path("scenarios", f"{path}.yaml")):
        try:
            if candidate.exists() and not candidate.is_dir():
                return candidate
        except OSError:
            break
    if found := known.get(name_or_path.lower().removesuffix(".yaml")):
        return found
    raise InputError(f"There is no scenario or file {quoted(name_or_path)}. {suggestion(name_or_path, known)}")


def load_scenario(name_or_path: str, overrides: Sequence[str] = ()) -> Scenario:
    path = find_scenario(name_or_path)
    text = read_text(path)
    if path.suffix.lower() in (".conf", ".ovpn") or looks_like_config(text):
        return config_as_scenario(parse_config(text, path), path, overrides)
    return parse_scenario(text, path, overrides)


def config_as_scenario(config: Config, path: Path, overrides: Sequence[str]) -> Scenario:
    """Its text is made from typed values, so nothing else of the file can be stored."""
    if not any(re.match(r" *cpu *=", override, re.IGNORECASE) for override in overrides):
        raise InputError(f"{path} is an OpenVPN config, which names no CPU. Add one, like --cpu pi3b-plus.")
    scenario = parse_scenario(config.as_scenario([HOST]), path, overrides)
    cpus = list(dict.fromkeys(case.cpu for case in scenario.cases))
    return replace(scenario, text=config.as_scenario(cpus), config=config)


def parse_scenario(text: str, path: Path, overrides: Sequence[str] = ()) -> Scenario:
    root = parse_document(text, str(path))
    known = [*AXES, *OPTIONS, *CASE_LISTS]
    reader = _Reader()
    entries = reader.read(root, known, path.parent)
    forced: dict[str, Any] = {}
    for override in overrides:
        forced |= reader.read(_override_node(override), known, None)
    entries |= forced
    if config := entries.get("config"):
        entries = {name: [value] for name, value in config.settings.items()} | entries

    axes = {name: entries[name] for name in AXES if name in entries}
    if "cpu" not in axes:
        root.fail(
            f"cpu is required. Add a line such as `cpu: pi3b-plus`. {suggestion('', [*shipped('cpu_profiles'), HOST])}"
        )
    forced_axes = {name: forced[name] for name in AXES if name in forced}
    grids = [axes, *(axes | extra | forced_axes for extra in entries.get("extra_cases", []))]
    if (total := expand.count(grids)) > expand.MAX_CASES:
        root.fail(f"this makes {total:,} cases; the limit is {expand.MAX_CASES:,}. Shorten some lists.")
    cases = expand.expand(grids, entries.get("exclude", []))
    if not cases:
        root.fail("exclude drops every case. Narrow its entries.")
    return Scenario(
        name=path.stem,
        cases=cases,
        text=text,
        overrides=tuple(overrides),
        listed=[
            name
            for name in AXES
            if any(len(grid.get(name, ())) > 1 or grid.get(name) != axes.get(name) for grid in grids)
        ],
        files=reader.files,
        **{name: entries[name] for name in OPTIONS if name in entries},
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


def _named_file(typed: str, folder: Path | None) -> Path:
    return confined_file(typed, folder) if folder else confined_file(Path(typed).name, Path(typed).parent)


class _Reader:
    """Parses mappings of settings, and remembers the files that they name."""

    def __init__(self) -> None:
        self.files: dict[str, Path] = {}
        self._profiles = shipped("cpu_profiles")

    def read(self, node: Node, known: Collection[str], folder: Path | None) -> dict[str, Any]:
        """`folder` confines paths; it is None for the command line, which may name any file."""
        entries: dict[str, Any] = {}
        for typed, value in node.mapping("A scenario").items():
            name = re.sub(r"[- ]", "_", typed.lower())
            name = _KEY_ALIASES.get(name, name)
            if name not in known:
                value.fail(f"{quoted(typed)} is not a setting here. {suggestion(name, known)}")
            if name in entries:
                value.fail(f"{name} is repeated. Keep one; a list is [a, b].")
            if name in CASE_LISTS:
                entries[name] = [self._case_entry(name, item, folder) for item in value.items() if item.value != ""]
            elif name in OPTIONS:
                entries[name] = self._value(name, OPTIONS[name], value, folder)
            elif not value.items():
                value.fail(f"{name} is an empty list. Give it a value, or remove the line.")
            else:
                parsed = (self._value(name, AXES[name], item, folder) for item in value.items())
                entries[name] = list(dict.fromkeys(parsed))
        return entries

    def _case_entry(self, name: str, node: Node, folder: Path | None) -> dict[str, Any]:
        if not node.mapping(f"Each entry of {name}"):
            node.fail(f"an entry of {name} is empty. Give it a setting, or remove it.")
        return self.read(node, AXES, folder)

    def _value(self, name: str, setting: Setting, node: Node, folder: Path | None) -> Any:
        typed = node.text(name)
        if name == "description":
            return typed
        if not typed:
            node.fail(f"{name} has no value. Give it one, or remove the line.")
        try:
            value = setting.parse(typed.strip("“”‘’"))
            if name == "config":
                return load_config(_named_file(value, folder))
            if name in ("cpu", "peer_cpu"):
                words = [*self._profiles, HOST, *([SAME] if name == "peer_cpu" else [])]
                beside = (folder or Path()) / f"{value[:200]}.yaml"
                is_own = value.lower() not in words and re.fullmatch(r"[\w+-]+", value) and beside.is_file()
                return self._word_or_file(beside.name if is_own else value, words, folder)
            return self._word_or_file(value, BUILT_IN_PAYLOADS, folder) if name == "payload" else value
        except ValueError as error:
            hint = " For several values, write a list: [a, b]." if re.search(r", *[A-Za-z]|, \d", typed) else ""
            node.fail(f"{name} {error}{hint}")

    def _word_or_file(self, typed: str, words: Collection[str], folder: Path | None) -> str:
        for word in words:
            if re.sub(r"[-_ ]", "", typed.lower().replace("+", "plus")) == word.replace("-", ""):
                return word
        try:
            path = _named_file(typed, folder)
        except ValueError:
            if "." in typed or "/" in typed:
                raise
            raise ValueError(f"{quoted(typed)} is unknown. {suggestion(typed, words)}") from None
        if not path.stat().st_size:
            raise ValueError(f"{quoted(typed)} is an empty file. Name another.")
        self.files[typed] = path
        return typed
