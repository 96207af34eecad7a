"""Options that several commands share."""

import math
import re
from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from weaklink.errors import InputError, quoted
from weaklink.scenario.marks import check_commas, split_list, unambiguous

Parsed = TypeVar("Parsed")
MOST_CLIENTS = 1_000_000
MOST_JOBS = 1024
_LONGEST_BUDGET_SECONDS = 86400


def whole(least: int, most: int) -> Callable[[str], int]:
    """Returns an option's parser. typer's own would read 1.000 as 1."""

    def parse(typed: str) -> int:
        if not (re.fullmatch(r"[0-9]{1,9}", digits := str(typed).strip()) and least <= int(digits) <= most):
            raise typer.BadParameter(f"{quoted(typed)}: write {least} to {most} in digits, with no dot or comma.")
        return int(digits)

    return parse


class BackendName(str, Enum):
    auto = "auto"
    docker = "docker"
    netns = "netns"


Backend = Annotated[BackendName, typer.Option(case_sensitive=False, help="auto takes Docker when an engine answers.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder. Never overwritten.")]
Resume = Annotated[bool, typer.Option("--resume", help="Take only the samples that --out, or the last run, lacks.")]
Jobs = Annotated[
    int | None,
    typer.Option(
        parser=whole(1, MOST_JOBS), metavar="N", help="Cases measured at once. Default: one on each free core."
    ),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting; a,b is a list. Repeatable.")
]
Openvpn = Annotated[str | None, typer.Option(metavar="PATH", help="An OpenVPN build to test (netns).")]
Image = Annotated[str | None, typer.Option(metavar="NAME", help="An image with an OpenVPN build to test (Docker).")]
MetricName = Annotated[
    str, typer.Option(metavar="NAME", help="throughput; or a call's latency, latency-p90, latency-p99, jitter or loss.")
]
Instance = Annotated[str | None, typer.Option(metavar="NAME", help="Which instance of a UCI file.")]
Cpus = Annotated[list[str] | None, typer.Option("--cpu", metavar="CPU", help="A profile's name or file. Repeatable.")]


def parsed(flag: str, typed: str, parse: Callable[[str], Parsed]) -> Parsed:
    try:
        return unambiguous(parse, typed)
    except ValueError as error:
        raise InputError(f"{flag} {error}") from None


def parsed_lists(flag: str, given: Sequence[str] | None, parse: Callable[[str], Parsed]) -> list[Parsed]:
    """Returns the values of a repeatable option, each of which may be a list: a,b."""
    found = []
    for entries in map(split_list, given or ()):
        try:
            check_commas(parse, entries)
        except ValueError as error:
            raise InputError(f"{flag} {error}") from None
        found += [parsed(flag, entry, parse) for entry in entries]
    return found


def finite(seconds: float | None) -> float | None:
    """A callback for options that are numbers, since nan lies within any range."""
    if seconds is not None and math.isnan(seconds):
        raise typer.BadParameter("nan is not a number.")
    return seconds


def budget_seconds(typed: str | None) -> float | None:
    from weaklink.scenario import values

    return parsed("--budget", typed, lambda typed: values.seconds(typed, 1, _LONGEST_BUDGET_SECONDS)) if typed else None
