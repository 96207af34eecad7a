from json import dumps
from typing import TYPE_CHECKING, Annotated

import typer

from weaklink.cli import options
from weaklink.cli.output import print_table, print_text
from weaklink.command_line import for_a_shell

if TYPE_CHECKING:
    from weaklink.results.estimates import Estimates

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
    from weaklink.answers import estimate as answer
    from weaklink.cpu.predict import Catalogue
    from weaklink.cpu.profile import KERNEL_VPNS
    from weaklink.inputs import load_scenario, stock_scenario
    from weaklink.report.estimate import estimate_json, estimate_table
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
    found = answer.estimate(
        loaded, Catalogue(loaded.cases, loaded.files), [each for each in KERNEL_VPNS if each in named]
    )
    has_sites = any(part.is_site for part in loaded.parts)
    command = _measuring_command(found, scenario, settings or [], names_cpus=bool(cpu) or not has_sites)
    if json:
        indent = 2 if len(found.rows) <= _MOST_INDENTED else None
        write_data(dumps(estimate_json(found) | {"command": command}, indent=indent) + "\n")
        return
    print_table(estimate_table(found))
    if found.for_the_lab:
        print_text(f"Only the lab can judge {', '.join(found.for_the_lab)}. To measure it: {command}")


def _measuring_command(found: "Estimates", scenario: str | None, overrides: list[str], *, names_cpus: bool) -> str:
    cpus = list(dict.fromkeys(row.case.cpu for row in sorted(found.rows, key=lambda row: -row.rate)))
    named = [word for cpu in (cpus if len(cpus) <= _MOST_NAMED else cpus[:1]) for word in ("--cpu", cpu)]
    settings = [word for override in overrides for word in ("--set", override)]
    return for_a_shell(["run", scenario or "stock", *settings, *(named if names_cpus else [])])
