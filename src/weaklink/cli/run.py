import re
from typing import Annotated, Any

import typer

from weaklink.cli import invocation, options
from weaklink.cli.output import print_json, print_run, print_table, print_text
from weaklink.errors import InputError, quoted


def run(
    context: typer.Context,
    scenario: Annotated[str, typer.Argument(help="A shipped scenario's name, a scenario file, or an OpenVPN config.")],
    cpu: options.Cpus = None,
    out: options.Out = None,
    backend: options.Backend = options.BackendName.auto,
    resume: options.Resume = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the cases and estimate the time.")] = False,
    jobs: options.Jobs = 1,
    settings: options.Settings = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Run every Nth case, from the Ith.")] = "1/1",
    slow_motion: Annotated[int, typer.Option(min=1, max=100, metavar="K", help="Run at least K times slowed.")] = 1,
    openvpn: options.Openvpn = None,
    image: options.Image = None,
    json: options.Json = False,
) -> None:
    """Measure a scenario, and store the run."""
    from weaklink.inputs import load_scenario
    from weaklink.scenario.overrides import Overrides

    loaded = load_scenario(scenario, Overrides.of(settings, cpu))

    from weaklink.lab.choice import choose_backend
    from weaklink.sampling.recording import RunOptions
    from weaklink.streams import say
    from weaklink.workflows import run as workflow

    chosen = RunOptions(
        "scenario", invocation.command(context), out, resume, jobs, _shard(shard), openvpn or image, slow_motion
    )
    for note in loaded.notes:
        say(note)
    if dry_run:
        plan = workflow.dry_run(loaded, chosen)
        if json:
            print_json(plan)
        else:
            _print_plan(plan)
        return
    finished = workflow.run_scenario(
        loaded, chosen, choose_backend(backend.value, program=bool(openvpn), image=bool(image))
    )
    print_run(finished, json=json)
    raise typer.Exit(finished.exit_code)


def _shard(typed: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,6}) */ *(\d{1,6})", typed.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard {quoted(typed)} cannot be read. Write it like 2/4, counting from 1.")
    return int(found[1]), int(found[2])


def _print_plan(plan: dict[str, Any]) -> None:
    from weaklink.progress import duration
    from weaklink.report.table import Table
    from weaklink.scenario.case import shown, varying

    columns = [*(varying(plan["cases"]) or ["cpu", "cipher"]), "skipped"]
    print_table(
        Table(columns, [[shown(case[name]) for name in columns] for case in plan["cases"]]).without_empty_columns()
    )
    first_time = plan["calibration_seconds"]
    calibration = f", and up to {duration(first_time)} of calibration the first time" if first_time else ""
    print_text(
        f"Cases: {len(plan['cases'])}. Samples: {plan['samples']}. About {duration(plan['seconds'])}{calibration}."
    )
