import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weaklink.cli import invocation, options
from weaklink.cli.output import print_json, print_tables, print_text
from weaklink.errors import InputError

if TYPE_CHECKING:
    from weaklink.scenario.values import LinkRate


def advise(
    context: typer.Context,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="The OpenVPN config to start from.")] = None,
    cpu: options.Cpus = None,
    need: Annotated[
        str | None, typer.Option(metavar="RATE", help="List the boxes that reach this: 200mbit, or down/up.")
    ] = None,
    clients: Annotated[
        int | None,
        typer.Option(
            parser=options.whole(1, options.MOST_CLIENTS), metavar="N", help="For --need: who shares the rate."
        ),
    ] = None,
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="latency also advises on that; a full link does so anyway.")
    ] = "throughput",
    openvpn_version: Annotated[
        str | None, typer.Option(metavar="X.Y", help="The box's OpenVPN. Default: as in the lab.")
    ] = None,
    write: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the edited config. Never overwritten.")
    ] = None,
    instance: options.Instance = None,
    settings: options.Settings = None,
    backend: options.Backend = options.BackendName.auto,
    jobs: options.Jobs = None,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Say what would make a config faster on a CPU, or which CPUs reach a rate."""
    from weaklink.answers.buyer import Question
    from weaklink.configs.reading import load_config
    from weaklink.inputs import config_as_scenario, stock_scenario
    from weaklink.outputs import Rules, checked_output
    from weaklink.report import advice, buyer
    from weaklink.results.folder import files_of
    from weaklink.results.metrics import parse_metric
    from weaklink.sampling.recording import RunOptions
    from weaklink.scenario import values
    from weaklink.scenario.cpu_names import catalogue_files
    from weaklink.scenario.overrides import Overrides
    from weaklink.streams import say
    from weaklink.workflows.advise import one_box as workflow
    from weaklink.workflows.advise.need import size_up

    if not (need or cpu):
        raise InputError("Ask either `--config server.conf --cpu pi3b-plus`, or `--need 200mbit`.")
    if clients and not need:
        raise InputError("--clients goes with --need. For a server config with many clients, use --set tunnels=N.")
    question = Question(*options.parsed("--need", need, _need), clients, measure_all=bool(cpu)) if need else None
    for_latency = options.parsed("--metric", metric, parse_metric).is_of_a_call
    version = options.parsed("--openvpn-version", openvpn_version, values.version) if openvpn_version else None
    if need and (for_latency or write):
        raise InputError("--metric and --write go with advice on one box. Leave them out, or leave out --need.")
    if write and not config:
        raise InputError("--write gives an edited copy of a config. Name the config with --config.")
    edited_file = checked_output(write, Rules(protected=files_of(out)), "--write") if write else None
    if edited_file and edited_file.is_standard_output:
        raise InputError("--write needs a file: a config holds keys, which weaklink never prints.")
    overrides, every_cpu = Overrides.of(settings, cpu), list(catalogue_files())
    if for_latency:
        overrides = overrides.with_call()
    if config:
        scenario = config_as_scenario(load_config(config, instance), config, overrides, every_cpu)
    else:
        scenario = stock_scenario(overrides, every_cpu)
    for note in scenario.notes:
        say(note)
    chosen = RunOptions("advice", invocation.command(context), out, jobs=jobs)
    labs = invocation.labs(context, backend.value)
    if question:
        run, for_a_buyer = size_up(scenario, question, chosen, labs)
        tables, exit_code = buyer.tables(for_a_buyer), run.exit_code
    else:
        advised = workflow.advise(scenario, version, chosen, labs)
        run, tables, exit_code = advised.run, advice.tables(advised.advice), advised.exit_code
        if edited_file and advised.edited:
            edited_file.write(advised.edited.as_bytes(), private=True)
        elif edited_file:
            say(f"{edited_file.path} is not written: this edit must be made by hand.")
    if json:
        print_json({"folder": str(run.folder), "findings": run.facts.findings, **run.facts.as_json()["advice"]})
    else:
        print_tables(tables)
        print_text("", *run.facts.findings or ())
    say(f"Stored in {run.folder}; see its report.html")
    raise typer.Exit(exit_code)


def _need(typed: str) -> tuple["LinkRate", bool]:
    """And whether it was typed as down/up."""
    from weaklink.scenario import values

    if re.search(r"/ *[\d.]", typed):
        return values.link_rate(typed + "mbit" * typed[-1].isdigit()), True
    return values.LinkRate(rate := values.mbit_s(typed, bare_number=True), rate), False
