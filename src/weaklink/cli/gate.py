from pathlib import Path
from typing import Annotated

import typer

from weaklink.cli import invocation, options
from weaklink.cli.output import print_json, print_table
from weaklink.errors import InputError


def gate(
    context: typer.Context,
    base: Annotated[str, typer.Argument(help="A scenario, an OpenVPN config, or a stored run.")],
    candidate: Annotated[str | None, typer.Argument(help="A scenario or a config. Default: BASE again.")] = None,
    threshold: Annotated[str, typer.Option(metavar="PERCENT", help="The slowdown that fails the gate.")] = "5%",
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="For measuring, like 90s or 10m. Default: 80 pairs a case.")
    ] = None,
    metric: options.MetricName = "throughput",
    accept_untested: Annotated[
        bool, typer.Option("--accept-untested", help="Only warn of changed directives that cannot be tried.")
    ] = False,
    accept_dco_loss: Annotated[
        bool, typer.Option("--accept-dco-loss", help="Only warn if the candidate loses kernel offload.")
    ] = False,
    cpu: options.Cpus = None,
    settings: options.Settings = None,
    openvpn: options.Openvpn = None,
    base_openvpn: Annotated[str | None, typer.Option(metavar="PATH", help="The base's OpenVPN build (netns).")] = None,
    image: options.Image = None,
    base_image: Annotated[str | None, typer.Option(metavar="NAME", help="The base's image (Docker).")] = None,
    backend: options.Backend = options.BackendName.auto,
    jobs: options.Jobs = None,
    out: options.Out = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    json: options.Json = False,
) -> None:
    """Fail when the candidate is slower. Exits 0 for a pass, 1 for a regression, 4 if unsure."""
    from dataclasses import asdict

    from weaklink.inputs import files_read, load_scenario
    from weaklink.outputs import Rules, checked_output
    from weaklink.report import github
    from weaklink.report.gate import as_junit, gate_table
    from weaklink.results.folder import files_of, is_run
    from weaklink.results.metrics import parse_metric
    from weaklink.results.run import Run
    from weaklink.results.store import read_run
    from weaklink.results.verdict import EXIT_CODES, About
    from weaklink.sampling.recording import RunOptions
    from weaklink.scenario import values
    from weaklink.scenario.overrides import Overrides
    from weaklink.streams import say
    from weaklink.workflows import gate as workflow

    percent = options.parsed(
        "--threshold", threshold, lambda typed: values.quantity(typed, {"": 1, "%": 1}, 0.5, 90, "5%")
    )
    accepts: dict[About, bool] = {"config": accept_untested, "offload": accept_dco_loss}
    accepted = [about for about, is_accepted in accepts.items() if is_accepted]
    terms = workflow.Terms(
        percent, options.budget_seconds(budget), options.parsed("--metric", metric, parse_metric), accepted
    )
    overrides = Overrides.of(settings, cpu)
    if terms.metric.is_of_a_call:
        overrides = overrides.with_call()
    if is_run(Path(candidate or base)):
        raise InputError(
            "The candidate is measured, so it must be a scenario or a config. For two runs, use `weaklink compare`."
        )
    old = read_run(Path(base)) if is_run(Path(base)) else load_scenario(base, overrides)
    new = load_scenario(candidate or base, overrides)
    for warning in new.warnings:
        say(warning)
    builds = [Path(build) for build in (openvpn, base_openvpn) if build]
    of_base = files_of(old.folder) if isinstance(old, Run) else files_read(old)
    protected = [*of_base, *files_read(new), *builds, *files_of(out)]
    junit_file = (
        checked_output(junit, Rules([".xml"], protected, root_element="testsuite"), "--junit") if junit else None
    )
    labs = invocation.labs(context, backend.value, has_program=bool(builds), has_image=bool(image or base_image))
    run_options = RunOptions("gate", invocation.command(context), out, jobs=jobs, build=openvpn or image)
    result, folder = workflow.gate(old, base_openvpn or base_image, new, run_options, labs, terms)
    if junit_file:
        junit_file.write(as_junit(result))
    github.tell(result)
    if json:
        print_json({"verdict": result.verdict, "folder": str(folder), **asdict(result)})
    elif not (junit_file and junit_file.is_standard_output):
        print_table(gate_table(result))
    say(f"Stored in {folder}")
    raise typer.Exit(EXIT_CODES[result.verdict])
