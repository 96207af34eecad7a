"""Loads a scenario from either kind of file: its own, or an OpenVPN config."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from weaklink.configs.config import Config, whole
from weaklink.configs.document import document_of, read_document
from weaklink.configs.kinds import is_meant_as_config
from weaklink.configs.reading import complete, config_of, every_instance, load_config, scenario_heading, scenario_text
from weaklink.cpu.predict import Catalogue
from weaklink.errors import InputError
from weaklink.files import decoded, find_file, plain, read_bytes
from weaklink.resources import data_folder, shipped
from weaklink.scenario.case import HOST
from weaklink.scenario.load import ReadConfig, Scenario, parse_scenario
from weaklink.scenario.overrides import NONE_GIVEN, Overrides

_APART = data_folder("scenarios")  # where no file of a user's can stand in for a CPU of the catalogue


class NamesNoCpu(InputError):
    """A config was given by itself, with no CPU to run it on."""


def load_scenario(name: str, overrides: Overrides = NONE_GIVEN, cpus_for_config: Sequence[str] = ()) -> Scenario:
    return _load(scenario_file(name), overrides, cpus_for_config, complete, load_config)


def load_as_far_as_found(path: Path, overrides: Overrides, read_named: ReadConfig | None = None) -> Scenario:
    """Does not refuse a config whose include is missing. That is for a gate, which has a verdict for it."""
    read_named = read_named or (lambda named: config_of(read_document(named)))
    return _load(path, overrides, (), lambda config: config, read_named)


def scenario_file(name: str) -> Path:
    known, own = shipped("scenarios"), (Path(name), Path(f"{name}.yaml"), Path("scenarios", f"{name}.yaml"))
    return find_file("scenario or file", name, known, *own, known.get(name.lower().removesuffix(".yaml")))


def is_shipped(path: Path) -> bool:
    return path.resolve().parent == _APART.resolve()


def _load(
    path: Path, overrides: Overrides, cpus: Sequence[str], checked: Callable[[Config], Config], read_named: ReadConfig
) -> Scenario:
    text = plain(decoded(content := read_bytes(path), path)[0])
    if path.suffix.lower() in (".conf", ".ovpn", ".nmconnection") or is_meant_as_config(text):
        return config_as_scenario(checked(config_of(document_of(content, path))), path, overrides, cpus)
    return parse_scenario(text, path, overrides, read_named, is_shipped=is_shipped(path))


def stock_scenario(overrides: Overrides, cpus: Sequence[str]) -> Scenario:
    """Default settings on these CPUs of the catalogue, unless the overrides name others."""
    return text_as_scenario(f"cpu: [{', '.join(cpus)}]\n", _APART / "defaults", overrides)


def text_as_scenario(text: str, path: Path, overrides: Overrides = NONE_GIVEN) -> Scenario:
    return parse_scenario(text, path, overrides, load_config)


def config_as_scenario(config: Config, path: Path, overrides: Overrides, cpus: Sequence[str] = ()) -> Scenario:
    """Its text is made from typed values, so nothing else of the file can be stored."""
    if not cpus and not overrides.names_cpu:
        raise NamesNoCpu(f"{path} is an OpenVPN config, which names no CPU. Add one, like --cpu pi3b-plus.")
    heading = scenario_heading(config, cpus or [HOST])
    scenario = parse_scenario(heading, _APART / path.name, overrides, load_config, config=config)
    named = list(dict.fromkeys(os.path.expanduser(case.cpu) for case in scenario.cases))  # noqa: PTH111
    return replace(scenario, text=scenario_text(config, named))


def files_read(scenario: Scenario) -> list[Path]:
    """Returns the file that a scenario was read from, and all that it names."""
    profiles = [cpu.path for cpu in Catalogue(scenario.cases, scenario.files).with_parents()]
    configs = filter(None, map(whole, [scenario.config, *(part.config for part in scenario.parts)]))
    of_configs = [path for config in configs for each in every_instance(config) for path in each.gathered.paths]
    return list(dict.fromkeys([scenario.path, *of_configs, *scenario.files.values(), *profiles]))
