"""What a command knows of how it was called."""

from collections.abc import Sequence
from dataclasses import dataclass

import typer


@dataclass(frozen=True)
class Invocation:
    arguments: Sequence[str]


def command(context: typer.Context) -> list[str]:
    """Returns the words that would repeat this command, into a fresh folder."""
    from weaklink.workflows.merge import without_option

    invocation: Invocation = context.obj
    return [word for word in without_option(invocation.arguments, "--out") if word not in ("--resume", "--json", "--")]
