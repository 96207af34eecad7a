"""Options that several commands share."""

from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from weaklink.errors import InputError

Parsed = TypeVar("Parsed")


class BackendName(str, Enum):
    auto = "auto"
    docker = "docker"
    netns = "netns"


Backend = Annotated[BackendName, typer.Option(case_sensitive=False, help="auto takes Docker when an engine answers.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder. Never overwritten.")]
Resume = Annotated[bool, typer.Option("--resume", help="Take only the samples that --out, or the last run, lacks.")]
Jobs = Annotated[int, typer.Option(min=1, metavar="N", help="Cases measured at once, each on its own host core.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting; a,b is a list. Repeatable.")
]
Openvpn = Annotated[str | None, typer.Option(metavar="PATH", help="An OpenVPN build to test (netns).")]
Image = Annotated[str | None, typer.Option(metavar="NAME", help="An image with an OpenVPN build to test (Docker).")]
MetricName = Annotated[
    str, typer.Option(metavar="NAME", help="throughput; or a call's latency, latency-p90, latency-p99, jitter or loss.")
]
Instance = Annotated[str | None, typer.Option(metavar="NAME", help="Which instance of a UCI file.")]
Cpus = Annotated[list[str] | None, typer.Option("--cpu", metavar="CPU", help="A profile's name or file. Repeatable.")]


def with_cpus(overrides: list[str] | None, cpus: list[str] | None) -> list[str]:
    return [*(overrides or []), *([f"cpu={','.join(cpus)}"] if cpus else [])]


def parsed(flag: str, typed: str, parse: Callable[[str], Parsed]) -> Parsed:
    try:
        return parse(typed)
    except ValueError as error:
        raise InputError(f"{flag} {error}") from None
