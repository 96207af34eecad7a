import shlex
from json import dumps
from typing import TYPE_CHECKING, Annotated

import typer

from weaklink.cli import options
from weaklink.cli.output import print_table, print_text

if TYPE_CHECKING:
    from weaklink.results.summary import Run

_MOST_INDENTED = 2000  # cases; Python indents JSON ten times slower than it writes it
_MOST_NAMED = 4  # CPUs, in the command that measures them


def estimate(
    scenario: Annotated[
        str | None, typer.Argument(help="A scenario or an OpenVPN config. Default: one stock tunnel.")
    ] = None,
    cpu: options.Cpus = None,
    settings: options.Settings = None,
    vpn: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Also these: openvpn-dco, wireguard, or both.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Give the CPU profiles' figures at once, with no lab. By default, for every CPU."""
    from weaklink.answers import estimate as workflow
    from weaklink.cpu.predict import Catalogue
    from weaklink.cpu.profile import KERNEL_VPNS
    from weaklink.inputs import load_scenario, stock_scenario
    from weaklink.report.estimate import estimate_table
    from weaklink.scenario import values
    from weaklink.scenario.cpu_names import catalogue_files
    from weaklink.scenario.overrides import Overrides
    from weaklink.streams import say, write_data

    parse = values.one_of("openvpn", *KERNEL_VPNS, dco="openvpn-dco", wg="wireguard")
    named = options.parsed_lists("--vpn", vpn, parse)
    overrides, every_cpu = Overrides.of(settings, cpu), list(catalogue_files())
    loaded = load_scenario(scenario, overrides, every_cpu) if scenario else stock_scenario(overrides, every_cpu)
    for note in loaded.notes:
        say(note)
    catalogue = Catalogue(loaded.cases, loaded.files)
    run = workflow.estimate(loaded, catalogue)
    kernel = list(workflow.kernel_estimates(loaded.cases, [each for each in KERNEL_VPNS if each in named], catalogue))
    unjudged, command = run.facts["for_the_lab"], _measuring_command(run, scenario, settings or [])
    if json:
        found = {**run.facts, "cases": [row.columns() for row in run.rows], "kernel_vpns": list(map(vars, kernel))}
        write_data(dumps(found | {"command": command}, indent=2 if len(run.rows) <= _MOST_INDENTED else None) + "\n")
    else:
        print_table(estimate_table(run, kernel))
        print_text(*[f"Only the lab can judge {', '.join(unjudged)}. To measure it: {command}"] * bool(unjudged))


def _measuring_command(run: "Run", scenario: str | None, overrides: list[str]) -> str:
    cpus = list(dict.fromkeys(row.case.cpu for row in sorted(run.rows, key=lambda row: -row.rate)))
    named = [word for cpu in (cpus if len(cpus) <= _MOST_NAMED else cpus[:1]) for word in ("--cpu", cpu)]
    settings = [word for override in overrides for word in ("--set", override)]
    return shlex.join(["weaklink", "run", scenario or "stock", *settings, *named])
