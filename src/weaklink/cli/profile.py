import re
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weaklink.cli import options
from weaklink.cli.output import print_json, print_table, print_text
from weaklink.errors import InputError, quoted

if TYPE_CHECKING:
    from weaklink.cpu.model import Cpu
    from weaklink.workflows.profile.new import Forecast

app = typer.Typer(no_args_is_help=True, help="Make and inspect CPU profiles.")
_USUAL = "AES-128-GCM AES-256-GCM CHACHA20-POLY1305 AES-128-CBC AES-256-CBC SHA1 SHA256 SHA512 lzo/text lz4/text"


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="The profile is written to NAME.yaml.")],
    speed: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Output of openssl speed or the probe. Repeatable.")
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="CPU", help="Lends what is missing. Default: the same CPU, if known.")
    ] = None,
    tunnel: Annotated[
        list[str] | None, typer.Option(metavar="CIPHER=MBIT", help="A real tunnel's TCP rate on the box. Repeatable.")
    ] = None,
    wg_bench: Annotated[str | None, typer.Option(metavar="MBIT", help="The box's result in wg-bench.")] = None,
    core: Annotated[str | None, typer.Option(metavar="KIND", help="Its kind of core, like cortex-a53.")] = None,
    cores: Annotated[int | None, typer.Option(parser=options.whole(1, 256), metavar="N")] = None,
    mhz: Annotated[str | None, typer.Option(metavar="N", help="Its clock, like 1500 or 1.5GHz.")] = None,
    port: Annotated[str | None, typer.Option(metavar="RATE", help="The network port, like 1gbit.")] = None,
    aes: Annotated[bool | None, typer.Option("--aes/--no-aes", help="Whether it has AES instructions.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write there. Never overwritten.")] = None,
    json: options.Json = False,
) -> None:
    """Make a profile from a real tunnel's rate, from `openssl speed` as pasted, or from the probe."""
    from weaklink.cpu import cores as kinds
    from weaklink.cpu import typed_figures
    from weaklink.outputs import Rules, checked_output
    from weaklink.scenario import values
    from weaklink.streams import say
    from weaklink.workflows.profile.hardware import Stated
    from weaklink.workflows.profile.new import ProfileRequest, new_profile

    name = name.removesuffix(".yaml")
    if not re.fullmatch(r"\w[\w.+-]{0,79}", name):
        raise InputError(
            f"{quoted(name)} cannot name a profile. Use letters, digits and dashes; for a path, use --out."
        )
    if name.lower() in ("host", "same") and not out:
        raise InputError(f"{name} has a meaning of its own as a CPU. Choose another name, like my-{name}.")
    output = checked_output(out or Path(f"{name}.yaml"), Rules(), "--out" if out else "")
    if not (speed or tunnel or wg_bench or (core and mhz)):
        raise InputError("Say something of the box: --tunnel AES-256-GCM=85, --speed FILE, or --core with --mhz.")
    kind = kinds.cores()[options.parsed("--core", core, kinds.parse_core)] if core else None
    score = options.parsed("--wg-bench", wg_bench, partial(values.mbit_s, bare_number=True)) if wg_bench else None
    rate = str(options.parsed("--port", port, values.link_rate)) if port else None
    clock = options.parsed("--mhz", mhz, typed_figures.mhz) if mhz else None
    request = ProfileRequest(speed or (), like, tunnel or (), score, Stated(kind, cores, clock, rate, aes))
    cpu, notes, forecasts = new_profile(name, path := output.path, request)
    output.write(cpu.text)
    if output.is_standard_output:  # the notes head the profile
        return
    if json:
        print_json({"file": str(path), "notes": notes, "forecasts": list(map(vars, forecasts)), **_described(cpu)})
    else:
        _print(_described(cpu) | {"misfits": []})  # they are among the notes
        _print_forecasts(forecasts)
    for line in (*notes, f"Wrote {path}. Try it: weaklink run quick --cpu {shlex.quote(str(path))}"):
        say(line)


@app.command()
def probe() -> None:
    """Print a shell script that measures a real box, for `profile new`."""
    from weaklink.streams import write_data
    from weaklink.tools.probe import SCRIPT

    write_data(SCRIPT.read_text())


@app.command()
def show(
    cpu: Annotated[str, typer.Argument(help="A profile's name or file.")],
    every: Annotated[bool, typer.Option("--all", help="Also the costs of rare primitives with no figures.")] = False,
    json: options.Json = False,
) -> None:
    """Print a profile's facts, sources and fitted costs."""
    from weaklink.cpu.load import named_cpu

    if cpu.lower() == "host":
        raise InputError("host is this machine with no limit, and has no profile. For its speeds: weaklink crypto")
    (print_json if json else _print)(_described(named_cpu(cpu), every=every or json))


def _described(cpu: "Cpu", *, every: bool = False) -> dict[str, Any]:
    from weaklink.cpu.reference import CRYPTO_CALL, TUNNEL
    from weaklink.cpu.signatures import signature_cost

    with_figures = [name for name in cpu.costs if cpu.has_figures(name)]
    names = dict.fromkeys([TUNNEL, CRYPTO_CALL, *_USUAL.split(), *(cpu.costs if every else with_figures)])
    signatures = {name: signature_cost(cpu, name) for name in ("RSA-2048", "ECDSA-P256")}
    return {
        "name": cpu.name,
        "title": cpu.title,
        "names": cpu.file.names,
        "description": cpu.description,
        "hardware": {
            "core": cpu.core and cpu.core.name,
            "cores": cpu.cores,
            "mhz": cpu.mhz,
            "port": str(cpu.port),
            "instructions": sorted(cpu.instructions),
            "assumed": cpu.assumed,
        },
        "misfits": [misfit.message for misfit in cpu.misfits],
        "like": cpu.file.like and cpu.file.like.model_dump(),
        "sources": [source.model_dump() for source in cpu.file.sources.values()],
        "costs": [
            {
                "name": name,
                "ns_per_call": float(cpu.costs[name][0]),
                "ns_per_byte": float(cpu.costs[name][1]),
            }
            | {"estimate": cpu.origin(TUNNEL if name == CRYPTO_CALL else name)}
            for name in names
        ],
        "signatures": [
            {
                "name": name,
                "signs_s": 1 / cost.sign_seconds,
                "verifies_s": 1 / cost.verify_seconds,
                "estimate": cost.doubt,
            }
            for name, cost in signatures.items()
        ],
    }


def _print(profile: dict[str, Any]) -> None:
    from weaklink.report.table import Table, number

    hardware, like = profile["hardware"], profile["like"]
    facts = {
        "core": f"Core: {hardware['core'] or 'not known'}",
        "cores": f"Cores: {hardware['cores']}",
        "mhz": f"Clock: {hardware['mhz']:g} MHz",
        "port": f"Port: {hardware['port']}",
        "instructions": f"Instructions: {', '.join(hardware['instructions']) or 'none that speed up crypto'}",
    }
    print_text(
        f"{profile['name']}: {profile['description']}",
        *[f"Also called: {', '.join(profile['names'])}."] * bool(profile["names"]),
        " ".join(f"{text}{' (assumed)' * (name in hardware['assumed'])}." for name, text in facts.items()),
        *(f"Not met: {message}" for message in profile["misfits"]),
        *([f"Borrows from {like['cpu']}. {like['why']}".strip()] if like else []),
        *(f"Source: {source['credit']} {source['url']}".strip() for source in profile["sources"]),
        "",
    )
    costs = [
        [
            *(cost["name"], number(cost["ns_per_call"] / 1000), number(cost["ns_per_byte"])),
            *(number(1400e3 / (cost["ns_per_call"] + 1400 * cost["ns_per_byte"])), cost["estimate"]),
        ]
        for cost in profile["costs"]
    ]
    print_table(
        Table(["work", "µs a call", "ns a byte", "MB/s at 1,400 B", "an estimate"], costs).without_empty_columns()
    )
    print_text("")
    rows = [
        [each["name"], number(each["signs_s"]), number(each["verifies_s"]), each["estimate"]]
        for each in profile["signatures"]
    ]
    print_table(Table(["signature", "signs/s", "verifies/s", "an estimate"], rows).without_empty_columns())


def _print_forecasts(forecasts: Sequence["Forecast"]) -> None:
    from weaklink.report.table import Table, number, percent_change, span

    rows = [
        [
            *(each.tunnel, number(each.predicted_mbit_s), span(each.predicted_mbit_s_low, each.predicted_mbit_s_high)),
            *(number(each.mbit_s), percent_change(each.mbit_s / each.predicted_mbit_s)),
        ]
        for each in forecasts
    ]
    if rows:
        print_text("")
        print_table(
            Table(["tunnel, in Mbit/s", "the catalogue predicted", "its range", "the box did", "difference"], rows)
        )
