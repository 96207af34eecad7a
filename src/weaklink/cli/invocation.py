"""What a command knows of how it was called."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import typer

from weaklink.command_line import without_option

if TYPE_CHECKING:
    from weaklink.lab.choice import BackendChoice
    from weaklink.measure.labs import Labs

ChooseLabs = Callable[["BackendChoice"], "Labs"]


@dataclass(frozen=True)
class Invocation:
    arguments: Sequence[str]
    choose_labs: ChooseLabs | None = None  # by default, real ones


def command(context: typer.Context) -> list[str]:
    """Returns the words that would repeat this command, into a fresh folder."""
    invocation: Invocation = context.obj
    words = without_option(without_option(invocation.arguments, "--out"), "--junit")
    return [word for word in words if word not in ("--resume", "--json", "--")]


def labs(context: typer.Context, backend: str, *, has_program: bool = False, has_image: bool = False) -> "Labs":
    from weaklink.lab.choice import BackendChoice
    from weaklink.measure.real_labs import RealLabs

    invocation: Invocation = context.obj
    return (invocation.choose_labs or RealLabs)(BackendChoice(backend, has_program, has_image))
