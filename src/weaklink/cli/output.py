"""Data on stdout."""

import io
import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from weaklink.errors import printable
from weaklink.streams import say, write_data

if TYPE_CHECKING:
    from weaklink.report.table import Table
    from weaklink.results.run import Run

_LONGEST_RICH_TABLE = 2000  # beyond this, laying it out takes seconds


def as_json(data: object) -> str:
    return json.dumps(data, indent=2)


def print_json(data: object) -> None:
    write_data(as_json(data) + "\n")


def print_run(run: "Run", *, json: bool) -> None:
    from weaklink.report.export import run_as_json
    from weaklink.report.table import results_table
    from weaklink.sampling.publish import findings
    from weaklink.timing.tables import tables

    if json:
        print_json(run_as_json(run))
    else:
        print_tables(tables(run) or [results_table(run)])
        print_text(*findings(run))
    for line in (*run.facts.warnings, f"Stored in {run.folder}; see its report.html"):
        say(line)


def print_text(*lines: str) -> None:
    write_data("".join(f"{printable(line)}\n" for line in lines))


def print_tables(tables: Iterable["Table"]) -> None:
    for index, table in enumerate(tables):
        if index:
            print_text("")
        print_table(table)


def print_table(table: "Table") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text

    if table.title:
        print_text(table.title)
    if len(table.rows) > _LONGEST_RICH_TABLE:
        write_data("".join("\t".join(map(printable, row)) + "\n" for row in (table.headers, *table.rows)))
    elif table.rows:
        shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        for index, header in enumerate(table.headers):
            shown.add_column(Text(printable(header)), justify="right" if table.numeric_columns[index] else "left")
        for row in table.rows:
            shown.add_row(*(Text(printable(cell)) for cell in row))
        # As wide as it needs: a figure cut short to fit would be a wrong figure.
        console = Console(file=(drawn := io.StringIO()), width=10_000, force_terminal=sys.stdout.isatty())
        console.print(shown)
        write_data("".join(f"{line.rstrip()}\n" for line in drawn.getvalue().splitlines()))
    print_text(*table.notes)
