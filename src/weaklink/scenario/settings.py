"""The kinds of setting: how each is read, and how it is described to editors. case.py has the table of settings."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any

from weaklink.scenario import algorithms, values


class Trait(Flag):
    MODELLED = auto()  # profiles have a term for it, and the twin copies it
    MEASURED = auto()  # the twin keeps the stock value, so the lab shows its cost
    OF_TUNNEL = auto()  # it does not apply to the bare link
    DIRECTIVE = auto()  # OpenVPN has a directive of this name, which takes the value as it is
    SELF_NAMING = auto()  # in a case's label, the value needs no name


@dataclass(frozen=True)
class Setting:
    help: str
    parse: Callable[[str], Any]
    schema: Mapping[str, Any]
    takes_default: bool = False  # then None is a value like any other; elsewhere it means "does not apply"


def choice(help: str, *choices: str, **aliases: str) -> Setting:
    return Setting(help, values.one_of(*choices, **aliases), {"enum": list(choices)})


def text(help: str, parse: Callable[[str], Any], *examples: str) -> Setting:
    return Setting(help, parse, {"type": "string", "examples": list(examples)})


def flag(help: str) -> Setting:
    return Setting(help, values.boolean, {"type": "boolean"})


def count(help: str, low: int, high: int, units: Mapping[str, float] | None = None) -> Setting:
    schema = {"type": "integer", "minimum": low, "maximum": high}
    return Setting(help, values.whole_number(low, high, units), schema)


def optional(setting: Setting) -> Setting:
    """Also takes `default`, so that a list can set the default beside other values."""
    return Setting(
        setting.help,
        lambda typed: None if typed.lower() in ("default", "null", "~") else setting.parse(typed),
        {"anyOf": [setting.schema, {"const": "default"}]},
        takes_default=True,
    )


def size(help: str, low: int, high: int, *, zero: int | None) -> Setting:
    """A size in bytes for which OpenVPN also takes 0; `zero` is what that stands for."""
    number = count(help, low, high, values.BYTE_UNITS)
    return optional(
        Setting(
            help,
            lambda typed: zero if typed.lower() in ("0", "no", "off") else number.parse(typed),
            {"anyOf": [number.schema, {"const": 0}]},
        )
    )


def packet_limit(help: str, low: int, high: int, *, zero: int | None, words: Sequence[str]) -> Setting:
    """A size that one of OpenVPN's words may follow. With a word it is text, such as `1400 mtu`."""
    plain, known_word = size(help, low, high, zero=zero), values.one_of(*words)

    def parse(typed: str) -> int | str | None:
        found = re.fullmatch(r"(.*\S)\s+([a-z]+)", typed, re.IGNORECASE)
        if not found or found[2].lower() in values.BYTE_UNITS:
            number: int | None = plain.parse(typed)
            return number
        number, word = plain.parse(found[1]), known_word(found[2])
        return f"{number} {word}" if number else number

    with_word = {"type": "string", "pattern": f"^[0-9]+ ({'|'.join(words)})$"}
    return Setting(help, parse, {"anyOf": [*plain.schema["anyOf"], with_word]}, takes_default=True)


def size_and_word(limit: int | str) -> tuple[int, str]:
    """Splits a packet limit. The word is empty where it has none."""
    number, _, word = str(limit).partition(" ")
    return int(number), word


def cipher_list(typed: str) -> str:
    return ":".join(map(algorithms.parse_cipher, algorithms.cipher_names(typed)))


# The keys that describe a whole scenario, and so are no part of a case.
OPTIONS: dict[str, Setting] = {
    "description": text("What the scenario asks.", str),
    "config": text("An OpenVPN config file, whose settings become the defaults.", str),
    "seconds": Setting(
        "Wall-clock seconds of measuring per sample. Default: sized to each case.",
        values.seconds,
        {"type": "number", "minimum": 0.2},
    ),
    "repeats": count("Samples per case. Default: as many as `precision` takes.", 1, 10_000),
    "precision": text(
        "Sample until the 95% interval lies within this much of the figure.",
        lambda typed: values.quantity(typed, {"%": 1}, 0.5, 50, "3%"),
        "3%",
    ),
    "min_mbit_s": Setting(
        "A case below this rate fails.",
        lambda typed: 0.0 if typed == "0" else values.mbit_s(typed, bare_number=True),
        {"type": "number", "minimum": 0},
    ),
}
CASE_LISTS = {
    "extra_cases": "Each entry overrides the file's settings, or names its own config, and adds the cases that result.",
    "exclude": "Cases that match an entry are dropped.",
}
