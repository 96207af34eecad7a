"""Loads a scenario from either kind of file: its own, or an OpenVPN config."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from weaklink.configs.kinds import is_meant_as_config
from weaklink.configs.reading import load_config, parse_config, scenario_text
from weaklink.cpu.predict import Catalogue
from weaklink.errors import InputError
from weaklink.files import find_file, read_text
from weaklink.resources import data_folder, shipped
from weaklink.scenario.case import HOST
from weaklink.scenario.load import Config, Scenario, parse_scenario
from weaklink.scenario.overrides import NONE_GIVEN, Overrides

_APART = data_folder("scenarios")  # where no file of a user's can stand in for a CPU of the catalogue


def load_scenario(name: str, overrides: Overrides = NONE_GIVEN, cpus_for_config: Sequence[str] = ()) -> Scenario:
    known, own = shipped("scenarios"), (Path(name), Path(f"{name}.yaml"), Path("scenarios", f"{name}.yaml"))
    text = read_text(
        path := find_file("scenario or file", name, known, *own, known.get(name.lower().removesuffix(".yaml")))
    )
    if path.suffix.lower() in (".conf", ".ovpn", ".nmconnection") or is_meant_as_config(text):
        return config_as_scenario(parse_config(text, path), path, overrides, cpus_for_config)
    is_shipped = path.resolve() in map(Path.resolve, known.values())
    return parse_scenario(text, path, overrides, load_config, is_shipped=is_shipped)


def stock_scenario(overrides: Overrides, cpus: Sequence[str]) -> Scenario:
    """Default settings on these CPUs of the catalogue, unless the overrides name others."""
    return text_as_scenario(f"cpu: [{', '.join(cpus)}]\n", _APART / "defaults", overrides)


def text_as_scenario(text: str, path: Path, overrides: Overrides = NONE_GIVEN) -> Scenario:
    return parse_scenario(text, path, overrides, load_config)


def config_as_scenario(config: Config, path: Path, overrides: Overrides, cpus: Sequence[str] = ()) -> Scenario:
    """Its text is made from typed values, so nothing else of the file can be stored."""
    if not cpus and not overrides.names_cpu:
        raise InputError(f"{path} is an OpenVPN config, which names no CPU. Add one, like --cpu pi3b-plus.")
    scenario = text_as_scenario(scenario_text(config, cpus or [HOST]), _APART / path.name, overrides)
    named = list(dict.fromkeys(os.path.expanduser(case.cpu) for case in scenario.cases))  # noqa: PTH111
    return replace(scenario, text=scenario_text(config, named), config=config)


def files_read(scenario: Scenario) -> list[Path]:
    """Returns the file that a scenario was read from, and all that it names."""
    profiles = [cpu.path for cpu in Catalogue(scenario.cases, scenario.files).with_parents()]
    configs = [scenario.config.path] if scenario.config else []
    return [scenario.path, *configs, *scenario.files.values(), *profiles]
