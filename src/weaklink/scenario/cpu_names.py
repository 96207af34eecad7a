"""The names that the catalogue's CPUs answer to."""

import re
from functools import cache
from pathlib import Path

import yaml

from weaklink.errors import InputError
from weaklink.resources import shipped
from weaklink.scenario.case import HOST, SAME, SETTINGS
from weaklink.scenario.document import load_document, normal_key
from weaklink.scenario.settings import CASE_LISTS

_LONGEST_FILE_NAME = 200  # bytes


def bare(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower().replace("+", "plus"))


@cache
def catalogue_files() -> dict[str, Path]:
    return shipped("cpu_profiles")


@cache
def spellings() -> dict[str, str]:
    """Each file's name, by that name and by those of its chip and boxes."""
    found = {name: name for name in catalogue_files()}
    for name, path in catalogue_files().items():
        file = yaml.load(path.read_text(encoding="utf-8"), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        found |= dict.fromkeys([*file.get("names", []), file["title"]], name)
    return found


@cache
def catalogue_name(typed: str) -> str | None:
    if typed in catalogue_files():
        return typed
    return next((name for spelling, name in spellings().items() if bare(spelling) == bare(typed)), None)


def own_profile(typed: str, folder: Path) -> str | None:
    """Returns the name of the user's file NAME.yaml in a folder, unless that is a scenario."""
    if (
        typed.lower() in (HOST, SAME)
        or len(typed.encode(errors="replace")) > _LONGEST_FILE_NAME
        or "/" in typed
        or "\0" in typed
    ):
        return None
    names = (name + ending for ending in (".yaml", ".yml") for name in (typed, typed.lower()))
    return next((name for name in names if (folder / name).is_file() and not _is_scenario(folder / name)), None)


def _is_scenario(path: Path) -> bool:
    """A file that cannot be read is not, so that its fault is reported."""
    try:
        keys = load_document(path).value
    except InputError:
        return False
    names = set(map(normal_key, keys)) if isinstance(keys, dict) else set()
    return not names & {"like", "hardware"} and bool(names & {*SETTINGS, *CASE_LISTS, "config"})
