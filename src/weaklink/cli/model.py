from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weaklink.cli import invocation, options
from weaklink.cli.output import print_json, print_run, print_table, print_text
from weaklink.errors import Exit, InputError

if TYPE_CHECKING:
    from weaklink.timing.comparison import ProtocolComparison

app = typer.Typer(no_args_is_help=True, help="Estimate what protocols cost, without implementing them.")
Model = Annotated[str | None, typer.Option(metavar="NAME", help="A shipped model, a model file, or a run of fit.")]
Seconds = Annotated[float, typer.Option(min=1, max=3600, callback=options.finite, help="How long to time for.")]


@app.command()
def fit(context: typer.Context, seconds: Seconds = 30, out: options.Out = None, json: options.Json = False) -> None:
    """Time OpenSSL and mbed TLS here, and fit a cubic to each class of operation."""
    from weaklink.sampling.recording import RunOptions
    from weaklink.workflows import model as modelling

    run = modelling.fit(RunOptions("model-fit", invocation.command(context), out), seconds)
    print_run(run, json=json)
    raise typer.Exit(Exit.HOST_CANNOT if run.facts.warnings else Exit.FINE)


@app.command()
def show(
    name: Annotated[str, typer.Argument(help="A shipped model, a model file, a run of fit, or a CPU profile.")],
    json: options.Json = False,
) -> None:
    """Print a model's coefficients."""
    from weaklink.cli import profile
    from weaklink.scenario.cpu_names import catalogue_name
    from weaklink.timing.classes import load_model
    from weaklink.timing.tables import coefficients_table

    if catalogue_name(name) and not Path(name).exists():
        profile.show(name, json=json)
    elif json:
        print_json(load_model(name).document())
    else:
        model = load_model(name)
        print_text(*filter(None, (model.description, model.credit)))
        print_table(coefficients_table(model))


@app.command()
def compare(
    first: Annotated[str, typer.Argument(metavar="A", help="A shipped protocol's name, or a description file.")],
    second: Annotated[str, typer.Argument(metavar="B")],
    model: Model = None,
    cpu: Annotated[str | None, typer.Option("--cpu", metavar="CPU", help="Use this profile's costs instead.")] = None,
    clients: Annotated[
        int,
        typer.Option(parser=options.whole(1, options.MOST_CLIENTS), metavar="N", help="How many reconnect at once."),
    ] = 200,
    json: options.Json = False,
) -> None:
    """Estimate A's cost ÷ B's. The default model is genge-haller-2009."""
    from weaklink.cpu.load import named_cpu
    from weaklink.scenario.cpu_names import catalogue_name
    from weaklink.timing import protocol_costs
    from weaklink.timing.classes import PAPER, load_model
    from weaklink.timing.protocol import load_protocol

    if model and cpu:
        raise InputError("--model and --cpu both say where costs come from. Leave one out.")
    protocols = [load_protocol(first), load_protocol(second)]
    if profile := cpu or (model if model and catalogue_name(model) and not Path(model).exists() else None):
        outcome = protocol_costs.under_profile(protocols, named_cpu(profile), clients)
    else:
        outcome = protocol_costs.under_class_model(protocols, load_model(model or PAPER), model or PAPER)
    if json:
        print_json(asdict(outcome))
    else:
        _print_comparison(outcome)


def _print_comparison(outcome: "ProtocolComparison") -> None:
    from weaklink.report.table import Table, number

    first, second = outcome.protocols
    headers = ["protocol", f"cost, {outcome.unit}", "on the server, ms", "handshakes/s"]
    headers += [f"seconds for {outcome.clients} clients", "evidence"]
    rows = [
        [
            each.name,
            *map(number, (each.cost, each.server_ms, each.handshakes_s, each.reconnect_seconds)),
            each.evidence or "",
        ]
        for each in outcome.protocols
    ]
    print_table(Table(headers, rows).without_empty_columns())
    basis = f"On {outcome.cpu}" if outcome.cpu else f"Under {outcome.model}"
    print_text(f"{basis}, {first.name} costs {number(outcome.ratio)} times as much as {second.name}.")
    if first.handshakes_s or second.handshakes_s:
        print_text("Handshake rates count one core's cryptography alone, so a real server is slower.")
    print_text(*(f"Warning: {line}" for line in outcome.warnings))


@app.command()
def validate(
    context: typer.Context,
    model: Model = None,
    protocols: Annotated[int, typer.Option(parser=options.whole(10, 3000), metavar="N")] = 1000,
    seed: int = 2009,
    seconds: Seconds = 160,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Execute random protocols, and score a model, by default a fresh fit. Exits 1 if the paper did better."""
    from weaklink.sampling.recording import RunOptions
    from weaklink.timing.classes import load_model
    from weaklink.workflows import model as modelling

    chosen = RunOptions("model-validate", invocation.command(context), out)
    run = modelling.validate(chosen, seconds, protocols, seed, load_model(model) if model else None)
    print_run(run, json=json)
    raise typer.Exit(Exit.FAILED if any(score.met is False for score in run.facts.scores or ()) else Exit.FINE)
