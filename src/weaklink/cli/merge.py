from pathlib import Path
from typing import Annotated

import typer

from weaklink.cli import options
from weaklink.cli.output import print_run


def merge(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="The folders of the shards.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The merged run's folder. Never overwritten.")],
    allow_missing: Annotated[bool, typer.Option("--allow-missing", help="Merge even if shards are missing.")] = False,
    json: options.Json = False,
) -> None:
    """Join the shards of one scenario into one run."""
    from weaklink.workflows import merge as merging

    merged = merging.merge(runs, out, allow_missing=allow_missing)
    print_run(merged, json=json)
    raise typer.Exit(merged.exit_code)
