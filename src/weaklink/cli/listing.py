import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from weaklink.cli import options
from weaklink.cli.output import print_json, print_tables
from weaklink.errors import InputError, quoted, suggestion

if TYPE_CHECKING:
    from weaklink.report.table import Table

_WIDTH = 85


def list_shipped(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[WORD]...", help="Only what has all of these, like flint or a53.")
    ] = None,
    json: options.Json = False,
) -> None:
    """List or search the shipped scenarios, CPU profiles and protocol descriptions."""
    from weaklink.cpu.load import whole_catalogue
    from weaklink.inputs import load_scenario
    from weaklink.resources import shipped
    from weaklink.scenario.cpu_names import bare, spellings
    from weaklink.timing.protocol import PROTOCOLS, load_protocol

    everything: dict[str, list[dict[str, object]]] = {
        "scenarios": [
            {"name": scenario.name, "cases": len(scenario.cases), "description": scenario.description}
            for scenario in (load_scenario(str(path)) for path in shipped("scenarios").values())
        ],
        "cpus": [
            {
                "name": cpu.name,
                "cores": cpu.cores,
                "aes": "aes" in cpu.instructions,
                "description": cpu.description,
            }
            | {"title": cpu.title, "names": cpu.file.names, "core": cpu.core and cpu.core.name, "port": str(cpu.port)}
            for cpu in whole_catalogue()
        ],
        "protocols": [
            {"name": each.name, "description": each.description} for each in map(load_protocol, shipped(PROTOCOLS))
        ],
    }
    found = {
        kind: [each for each in entries if all(bare(word) in bare(str([kind, *each.values()])) for word in words or ())]
        for kind, entries in everything.items()
    }
    if json:
        print_json(found)
    elif words and not any(found.values()):
        raise InputError(f"Nothing shipped has {quoted(' '.join(words))}. {suggestion(' '.join(words), spellings())}")
    else:
        _print(found, in_full=bool(words))


def _print(found: Mapping[str, Sequence[Mapping[str, object]]], *, in_full: bool) -> None:
    from weaklink.report.table import Table

    def rows(kind: str, *keys: str) -> list[list[str]]:
        return [[_cell(each[key]) for key in keys] for each in found[kind]]

    cpus = Table(
        ["cpu", "core", "cores", "AES instructions", "port", "hardware"],
        rows("cpus", "name", "core", "cores", "aes", "port", "description"),
    )
    tables = [
        Table(["scenario", "cases", "question"], rows("scenarios", "name", "cases", "description")),
        cpus if in_full else _cpus_by_maker(found["cpus"]),
        Table(["protocol", "description"], rows("protocols", "name", "description")),
    ]
    print_tables(table for table in tables if table.rows)


def _cell(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _cpus_by_maker(cpus: Sequence[Mapping[str, object]]) -> "Table":
    from weaklink.report.table import Table

    makers: dict[str, list[str]] = {}
    for cpu in cpus:
        maker = re.match(r"Raspberry Pi|PC Engines|\S+", str(cpu["title"]))
        makers.setdefault(maker[0] if maker else "", []).append(str(cpu["name"]))
    rows = [
        ["" if index else maker, line]
        for maker in sorted(makers)
        for index, line in enumerate(textwrap.wrap(", ".join(makers[maker]), _WIDTH, break_on_hyphens=False))
    ]
    hint = "Boxes' names work too, like apu2 or flint2. To search, with details: weaklink list WORD"
    return Table(["maker", "cpus"], [*rows, ["This machine", "host, with no limit"]], notes=[hint])
