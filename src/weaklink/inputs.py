"""Loads a scenario from either kind of file, and says what a stored run keeps of it."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from weaklink.configs.kinds import is_meant_as_config
from weaklink.configs.reading import load_config, parse_config, scenario_text
from weaklink.cpu.model import Cpu
from weaklink.cpu.predict import Catalogue
from weaklink.emulation.duration import BRIEF_SECONDS
from weaklink.errors import InputError
from weaklink.files import find_file, read_text
from weaklink.resources import data_folder, shipped
from weaklink.results.folder import files_of
from weaklink.results.summary import Run
from weaklink.sampling.stop_rule import FEWEST_SAMPLES
from weaklink.scenario.case import HOST, Case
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
    return text_as_scenario(text, path, overrides)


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
    named = list(dict.fromkeys(case.cpu for case in scenario.cases))
    return replace(scenario, text=scenario_text(config, named), config=config)


def files_read(source: Scenario | Run) -> list[Path]:
    """Returns the files that a scenario or a stored run was read from, and all that they name."""
    if isinstance(source, Run):
        return files_of(source.folder)
    profiles = [cpu.path for cpu in _with_parents(Catalogue(source.cases, source.files))]
    configs = [source.config.path] if source.config else []
    return [source.path, *configs, *source.files.values(), *profiles]


def scenario_facts(scenario: Scenario, catalogue: Catalogue) -> dict[str, Any]:
    described = ("name", "description", "text", "precision", "min_mbit_s", "listed")
    least = {"seconds": scenario.seconds or BRIEF_SECONDS, "repeats": scenario.repeats or FEWEST_SAMPLES}
    return {
        "scenario": {name: getattr(scenario, name) for name in described}
        | least
        | {"overrides": scenario.overrides.as_settings()}
        | {"left_open": [name for name in least if not getattr(scenario, name)]}
        | {"fingerprint": _fingerprint(scenario, catalogue)},
        "profiles": {cpu.name: cpu.text for cpu in _with_parents(catalogue)},
        "cpu_titles": {cpu.name: cpu.title for cpu in catalogue.cpus.values()},
        "config_notes": scenario.config.notes if scenario.config else [],
    }


def _fingerprint(scenario: Scenario, catalogue: Catalogue) -> str:
    """Of all that decides the results; comments and spelling do not count."""
    defaults = Case("").settings()
    # 2 s and 3 repeats were once the defaults, and runs that began with them must still resume and merge.
    options = [scenario.seconds or 2.0, scenario.repeats or 3, scenario.min_mbit_s, *filter(None, [scenario.precision])]
    digest = hashlib.sha256(json.dumps(options).encode())
    for case in scenario.cases:
        # Defaults are left out, so that a release which adds a setting still resumes and merges older runs.
        digest.update(
            repr([(name, value) for name, value in case.settings().items() if value != defaults[name]]).encode()
        )
    for cpu in _with_parents(catalogue):
        digest.update(cpu.file.model_dump_json(exclude_defaults=True, exclude={"fast_io_gains"}).encode())
    for name in sorted(catalogue.payloads):
        digest.update(catalogue.payloads[name].content)
    return digest.hexdigest()[:20]


def _with_parents(catalogue: Catalogue) -> Iterator[Cpu]:
    for first in catalogue.cpus.values():
        cpu: Cpu | None = first
        while cpu:
            yield cpu
            cpu = cpu.parent
