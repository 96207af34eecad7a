import typer

from weaklink.cli import invocation, options
from weaklink.cli.output import print_json, print_table
from weaklink.errors import Exit


def doctor(
    context: typer.Context, backend: options.Backend = options.BackendName.auto, json: options.Json = False
) -> None:
    """Try each thing that a lab needs, and give the cure for what fails."""
    from dataclasses import asdict

    from weaklink.report.table import Table
    from weaklink.workflows.doctor import can_measure, examine

    names = [
        each.value for each in options.BackendName if each.value != "auto" and backend.value in ("auto", each.value)
    ]
    findings = examine({name: invocation.labs(context, name) for name in names})
    if json:
        print_json([asdict(finding) for finding in findings])
    else:
        rows = [[each.backend, each.capability, "yes" if each.works else "NO", each.detail] for each in findings]
        print_table(Table(["backend", "capability", "works", "detail"], rows))
    raise typer.Exit(Exit.FINE if can_measure(findings) else Exit.HOST_CANNOT)
