import math
import re
from typing import TYPE_CHECKING, Annotated

import typer

from weaklink.cli import invocation, options
from weaklink.cli.output import print_json, print_run, print_table, print_text
from weaklink.errors import InputError, quoted

if TYPE_CHECKING:
    from weaklink.workflows.run import DryRun


def run(
    context: typer.Context,
    scenario: Annotated[str, typer.Argument(help="A shipped scenario's name, a scenario file, or an OpenVPN config.")],
    cpu: options.Cpus = None,
    out: options.Out = None,
    backend: options.Backend = options.BackendName.auto,
    resume: options.Resume = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the cases and estimate the time.")] = False,
    jobs: options.Jobs = None,
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="Begin no sample after this long, like 90s or 10m.")
    ] = None,
    settings: options.Settings = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Run every Nth case, from the Ith.")] = "1/1",
    slow_motion: Annotated[
        int, typer.Option(parser=options.whole(1, 100), metavar="K", help="Run at least K times slowed.")
    ] = 1,
    openvpn: options.Openvpn = None,
    image: options.Image = None,
    json: options.Json = False,
) -> None:
    """Measure a scenario, and store the run."""
    from weaklink.inputs import load_scenario
    from weaklink.scenario.overrides import Overrides

    loaded = load_scenario(scenario, Overrides.of(settings, cpu))

    from weaklink.sampling.recording import RunOptions
    from weaklink.streams import say
    from weaklink.workflows import run as workflow

    chosen = RunOptions(
        command=invocation.command(context),
        out=out,
        resume=resume,
        jobs=jobs,
        shard=_shard(shard),
        build=openvpn or image,
        slow_motion=slow_motion,
        budget_seconds=options.budget_seconds(budget) or math.inf,
    )
    for note in loaded.notes:
        say(note)
    if dry_run:
        _print_dry_run(workflow.dry_run(loaded, chosen), json=json)
        return
    labs = invocation.labs(context, backend.value, has_program=bool(openvpn), has_image=bool(image))
    finished, exit_code = workflow.run_scenario(loaded, chosen, labs)
    print_run(finished, json=json)
    raise typer.Exit(exit_code)


def _shard(typed: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6}) */ *(\d{1,6})", typed.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard {quoted(typed)} cannot be read. Write it like 2/4, counting from 1.")
    return int(found[1]), int(found[2])


def _print_dry_run(planned: "DryRun", *, json: bool) -> None:
    from weaklink.progress import duration, time_range
    from weaklink.report.table import Table
    from weaklink.scenario.case import shown, varying
    from weaklink.scenario.feasibility import why_impossible

    rows = [case.settings() | {"skipped": why_impossible(case)} for case in planned.cases]
    expected = planned.forecast
    if json:
        print_json({"cases": rows, **vars(expected)})
        return
    columns = [*(varying(rows) or ["cpu", "cipher"]), "skipped"]
    print_table(Table(columns, [[shown(row[name]) for name in columns] for row in rows]).without_empty_columns())
    samples = " to ".join(f"{count:,}" for count in dict.fromkeys((expected.samples, expected.most_samples)))
    print_text(
        f"Cases: {len(rows):,}. Samples: {samples}. That takes {time_range(expected.seconds, expected.most_seconds)}, "
        "as the host is quiet or busy. --budget limits the sampling."
    )
    if expected.calibration_seconds:
        print_text(f"The first time, calibration adds about {duration(expected.calibration_seconds)}.")
