from typing import TYPE_CHECKING, Annotated

import typer

from weaklink.cli import invocation, options
from weaklink.cli.output import print_json, print_table, print_tables, print_text
from weaklink.errors import Exit, InputError

if TYPE_CHECKING:
    from weaklink.workflows.validate.published import Validation


def validate(
    context: typer.Context,
    cpus: Annotated[
        list[str] | None, typer.Argument(metavar="[CPU]...", help="Default: every shipped profile.")
    ] = None,
    backend: options.Backend = options.BackendName.auto,
    jobs: options.Jobs = None,
    out: options.Out = None,
    resume: options.Resume = False,
    most: Annotated[
        int | None,
        typer.Option(parser=options.whole(1, 10**6), metavar="N", help="Run at most N figures of each series."),
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(min=0.2, max=3600, callback=options.finite, help="Per sample. Default: as in a run.")
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(parser=options.whole(1, 10_000), metavar="N", help="Samples per case. Default: as in a run."),
    ] = None,
    plain_quota: Annotated[bool, typer.Option("--plain-quota", help="Also score one plain CPU quota.")] = False,
    blind: Annotated[bool, typer.Option("--blind", help="With no lab: predict each CPU without its tunnels.")] = False,
    json: options.Json = False,
) -> None:
    """Show emulated figures beside published ones. Exits 1 out of tolerance."""
    if blind:
        if cpus or out or resume or most or seconds or repeats or plain_quota:
            raise InputError("--blind tests the whole catalogue, with no lab. Give it alone, or with --json.")
        raise typer.Exit(_validate_blind(json=json))

    from dataclasses import asdict

    from weaklink.sampling.recording import RunOptions
    from weaklink.streams import say
    from weaklink.workflows.validate import published as workflow

    chosen, lab = (
        RunOptions("validation", invocation.command(context), out, resume, jobs),
        invocation.labs(context, backend.value),
    )
    outcome = workflow.validate(cpus or [], chosen, lab, seconds, repeats, most, with_plain_quota=plain_quota)
    if json:
        figures = [
            vars(each) | {"case": each.case.settings(), "error_percent": each.error_percent} for each in outcome.figures
        ]
        print_json({"folder": str(outcome.run.folder), "figures": figures, "checks": list(map(asdict, outcome.checks))})
    else:
        _print(outcome)
    say(f"Stored in {outcome.run.folder}")
    raise typer.Exit(outcome.run.exit_code or (Exit.FAILED if any(each.met is False for each in outcome.checks) else 0))


def _validate_blind(*, json: bool) -> Exit:
    from weaklink.cpu.blind import blind_test
    from weaklink.cpu.load import whole_catalogue
    from weaklink.report import blind

    test = blind_test(whole_catalogue())
    if json:
        print_json(blind.as_json(test))
    else:
        print_tables(blind.tables(test))
    return Exit.FAILED if any(each["met"] is False for each in blind.checks(test)) else Exit.FINE


def _print(outcome: "Validation") -> None:
    from weaklink.report.table import Table, number, percent_change

    for group in dict.fromkeys(figure.group for figure in outcome.figures):
        rows = [
            [
                each.case.cipher_and_digest,
                *(number(each.published), number(each.emulated) or "not measured"),
                percent_change(each.emulated and each.emulated / each.published),
                percent_change(each.profile / each.published),
                "a vague source" if each.vague else "",
            ]
            for each in outcome.figures
            if each.group == group
        ]
        headers = ["case", "published", "emulated", "error", "error with no lab", "note"]
        print_table(Table(headers, rows, group).without_empty_columns())
        print_text("")
    verdicts = {True: "met", False: "MISSED", None: ""}
    rows = [[each.group, each.what, number(each.value), each.target, verdicts[each.met]] for each in outcome.checks]
    print_table(Table(["figures", "measure", "value", "target", "verdict"], rows))
