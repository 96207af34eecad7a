from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weaklink.cli import options
from weaklink.cli.output import print_json, print_table, print_text
from weaklink.errors import InputError

if TYPE_CHECKING:
    from weaklink.results.table import Table


def advise(
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="The OpenVPN config to start from.")] = None,
    cpu: options.Cpus = None,
    need: Annotated[
        str | None, typer.Option(metavar="RATE", help="List the CPUs that reach this, like 200mbit.")
    ] = None,
    clients: Annotated[int | None, typer.Option(min=1, metavar="N", help="For --need: who shares the rate.")] = None,
    instance: options.Instance = None,
    overrides: options.Overrides = None,
    backend: options.Backend = options.BackendName.auto,
    jobs: options.Jobs = 1,
    out: options.Out = None,
    json: options.Json = False,
) -> None:
    """Say what would make a config faster on a CPU, or which CPUs reach a rate."""
    from weaklink.resources import shipped
    from weaklink.scenario import values
    from weaklink.scenario.config import load_config
    from weaklink.scenario.load import config_as_scenario, parse_scenario
    from weaklink.workflows import advise as workflow
    from weaklink.workflows.progress import say
    from weaklink.workflows.run import RunOptions
    from weaklink.workflows.sizing import size_up

    if not (need or cpu):
        raise InputError("Ask either `--config server.conf --cpu pi3b-plus`, or `--need 200mbit`.")
    if clients and not need:
        raise InputError("--clients goes with --need. For a server config with many clients, use --set tunnels=N.")
    rate = options.parsed("--need", need, lambda typed: values.mbit_s(typed, bare_number=True)) if need else None
    settings = options.with_cpus(overrides, cpu or list(shipped("cpu_profiles")))
    if config:
        scenario = config_as_scenario(load_config(config, instance), config, settings)
    else:
        scenario = parse_scenario("cpu: host\n", Path("defaults"), settings)
    for note in scenario.config.notes if scenario.config else ():
        say(note)
    chosen = RunOptions(backend.value, out, jobs=jobs, kind="advice", command=options.command())
    run = size_up(scenario, rate, clients, chosen) if rate else workflow.advise(scenario, chosen)
    advice = run.facts["advice"]
    if json:
        print_json({"folder": str(run.folder), "findings": run.facts["findings"], **advice})
    else:
        print_table((_cpus_table(advice) if rate else _changes_table(advice)).without_empty_columns())
        print_text("", *run.facts["findings"])
    say(f"Stored in {run.folder}; see its report.html")
    raise typer.Exit(run.exit_code)


def _changes_table(advice: Mapping[str, Any]) -> "Table":
    from weaklink.results.table import Table, number, percent_change

    def verdict(entry: Mapping[str, Any]) -> str:
        if not entry["ratio"]:
            return "not measured"
        return "faster" if entry["beats_noise"] else "slower" if entry["ratio_high"] < 1 else "within noise"

    current = advice["current"]
    rows = [
        [
            *(entry["change"], number(entry["mbit_s"]), percent_change(entry["ratio"])),
            f"{percent_change(entry['ratio_low'])} to {percent_change(entry['ratio_high'])}" if entry["ratio"] else "",
            *(verdict(entry), entry["evidence"] or ""),
        ]
        for entry in advice["changes"]
    ]
    first = ["as it stands", number(current["mbit_s"]), "", "", "", current["evidence"] or ""]
    return Table(["tried", "Mbit/s", "gain", "95% interval", "verdict", "evidence"], [first, *rows])


def _cpus_table(advice: Mapping[str, Any]) -> "Table":
    from weaklink.results.table import Table, number, span

    rows = [
        [
            *(
                entry["cpu"],
                "yes" if entry["reaches"] else "no" if entry["mbit_s"] else "unknown",
                entry["cipher"],
                str(entry["processes"]),
            ),
            number(entry["mbit_s"]) or entry["status"],
            f"{entry['headroom_percent']:+.0f}%" if entry["mbit_s"] else "",
            number(entry["mbit_s_per_client"]),
            span(entry["hardware_mbit_s_low"], entry["hardware_mbit_s_high"]),
            *(entry["bottleneck"] or "", entry["evidence"] or ""),
        ]
        for entry in advice["cpus"]
    ]
    figures = ["Mbit/s", "headroom", "each client", "real box"]
    problems = [f"{entry['cpu']}: {entry['note']}" for entry in advice["cpus"] if entry["status"] != "ok"]
    return Table(["cpu", "reaches it", "cipher", "processes", *figures, "bottleneck", "evidence"], rows, notes=problems)
