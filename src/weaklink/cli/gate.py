from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weaklink.cli import invocation, options
from weaklink.cli.output import print_json, print_table
from weaklink.errors import InputError

if TYPE_CHECKING:
    from weaklink.answers.gate.sides import Inputs, Terms


def gate(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="BASE [CANDIDATE] | FILE...",
            help="Two scenarios or configs; BASE may be a stored run. With --base-ref: any number, or patterns.",
        ),
    ],
    base_ref: Annotated[
        str | None, typer.Option(metavar="REF", help="Compare each file, and all that it names, with this commit.")
    ] = None,
    no_base: Annotated[
        bool, typer.Option("--no-base", help="Each file only has to run, and gives its figures.")
    ] = False,
    threshold: Annotated[str, typer.Option(metavar="PERCENT", help="The slowdown that fails the gate.")] = "5%",
    budget: Annotated[
        str | None, typer.Option(metavar="TIME", help="For measuring, like 90s or 10m. Default: 80 pairs a case.")
    ] = None,
    metric: options.MetricName = "throughput",
    accept_untested: Annotated[
        bool, typer.Option("--accept-untested", help="Only warn of what cannot be read or tried.")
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
    dockerfile: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Builds the OpenVPN to test, here and in the base's commit.")
    ] = None,
    build_ref: Annotated[
        str | None, typer.Option(metavar="REF", help="That commit, where BASE is named in place of --base-ref.")
    ] = None,
    backend: options.Backend = options.BackendName.auto,
    jobs: options.Jobs = None,
    out: options.Out = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    json: options.Json = False,
) -> None:
    """Fail when the candidate is slower. Exits 0 for a pass, 1 for a regression, 4 if unsure."""
    from dataclasses import asdict

    from weaklink.outputs import Rules, checked_output
    from weaklink.report import github
    from weaklink.report.gate import as_junit, gate_table
    from weaklink.repository.commit import copied_out
    from weaklink.results.folder import files_of, unused_folder
    from weaklink.results.verdict import EXIT_CODES
    from weaklink.sampling.recording import RunOptions
    from weaklink.scenario.overrides import Overrides
    from weaklink.streams import say
    from weaklink.workflows.gate import builds as building
    from weaklink.workflows.gate import files as finding
    from weaklink.workflows.gate import judging

    terms = _terms(threshold, budget, metric, untested=accept_untested, offload=accept_dco_loss)
    overrides = Overrides.of(settings, cpu).with_call() if terms.metric.is_of_a_call else Overrides.of(settings, cpu)
    builds = building.Builds(openvpn or image, base_openvpn or base_image)
    _check_choices(
        files, base_ref, build_ref, no_base=no_base, has_dockerfile=bool(dockerfile), has_build=bool(builds.candidate)
    )
    programs = [Path(build) for build in (openvpn, base_openvpn) if build]
    has_image = bool(image or base_image or dockerfile)
    labs = invocation.labs(context, backend.value, has_program=bool(programs), has_image=has_image)
    with ExitStack() as stack:
        ref = base_ref or build_ref
        top = ref and finding.checkout_of([*(files if base_ref else []), *([str(dockerfile)] if dockerfile else [])])
        commit = stack.enter_context(copied_out(top, ref)) if top and ref else None
        if base_ref and commit:
            inputs = finding.against_commit(commit, files, overrides)
        elif base_ref or no_base:  # shipped scenarios are the same in every commit
            inputs = finding.without_a_base(
                files, overrides, builds_are_named=bool(base_ref or builds.candidate or builds.base)
            )
        else:
            inputs = finding.named_sides(files[0], files[-1], overrides)
        for file in inputs.files:
            for warning in file.candidate.scenario.warnings if file.candidate else ():
                say(warning)
        protected = [*_paths_read(inputs), *programs, *filter(None, [dockerfile]), *files_of(out)]
        junit_file = junit and checked_output(junit, Rules([".xml"], protected, root_element="testsuite"), "--junit")
        if dockerfile:
            out = out and unused_folder(out)
            builds = stack.enter_context(building.built(dockerfile, commit, base_image))
        run_options = RunOptions("gate", invocation.command(context), out, jobs=jobs, build=builds.candidate)
        result, folder = judging.gate(builds.applied_to(inputs), builds.base, run_options, labs, terms)
    if junit_file:
        junit_file.write(as_junit(result))
    github.tell(result, run_options.command)
    if json:
        print_json({"verdict": result.verdict, "folder": str(folder), **asdict(result)})
    elif not (junit_file and junit_file.is_standard_output):
        print_table(gate_table(result))
    say(f"Stored in {folder}")
    raise typer.Exit(EXIT_CODES[result.verdict])


def _terms(threshold: str, budget: str | None, metric: str, *, untested: bool, offload: bool) -> "Terms":
    from weaklink.answers.gate.sides import Terms
    from weaklink.results.metrics import parse_metric
    from weaklink.results.verdict import About
    from weaklink.scenario import values

    percent = options.parsed(
        "--threshold", threshold, lambda typed: values.quantity(typed, {"": 1, "%": 1}, 0.5, 90, "5%")
    )
    accepts: dict[About, bool] = {"config": untested, "offload": offload}
    accepted = [about for about, is_accepted in accepts.items() if is_accepted]
    return Terms(percent, options.budget_seconds(budget), options.parsed("--metric", metric, parse_metric), accepted)


def _check_choices(
    files: list[str],
    base_ref: str | None,
    build_ref: str | None,
    *,
    no_base: bool,
    has_dockerfile: bool,
    has_build: bool,
) -> None:
    if "" in (base_ref, build_ref):
        raise InputError("The base's commit is empty, perhaps from a variable that is not set. Name one, like main.")
    if sum(map(bool, (base_ref, build_ref, no_base))) > 1:
        raise InputError("Give only one of --base-ref, --build-ref and --no-base.")
    if files[2:] and not (base_ref or no_base):
        raise InputError("Without --base-ref, a gate takes a base and a candidate. Add a commit, like --base-ref main.")
    if has_dockerfile and has_build:
        raise InputError("--dockerfile builds the OpenVPN to test. Leave out --image and --openvpn.")
    if build_ref and not has_dockerfile:
        raise InputError("--build-ref goes with --dockerfile. For files, use --base-ref.")


def _paths_read(inputs: "Inputs") -> list[Path]:
    from weaklink.answers.gate.sides import Side
    from weaklink.results.folder import files_of
    from weaklink.results.run import Run

    sides = [side for file in inputs.files for side in (file.candidate, file.base)]
    of_runs = [path for side in sides if isinstance(side, Run) for path in files_of(side.folder)]
    return [*of_runs, *(path for side in sides if isinstance(side, Side) for path in side.paths)]
