import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks import cost, emulation, estimates, gate, invariants, links, own_hardware, simulation, sooner, tunnels
from benchmarks.harness import Bench, Finding
from weaklink.cli import options
from weaklink.cli.output import print_table
from weaklink.errors import WeaklinkError, suggestion
from weaklink.lab.choice import BackendChoice, choose_backend
from weaklink.report.table import Table
from weaklink.streams import say

BENCHMARKS = {
    each.__name__.replace("_", "-"): each
    for module in (simulation, emulation, invariants, tunnels, links, estimates, gate, sooner, own_hardware, cost)
    for each in module.BENCHMARKS
}
_VERDICTS = {True: "met", False: "MISSED", None: ""}


def main(
    names: Annotated[list[str] | None, typer.Argument(help=f"Default: all of {', '.join(BENCHMARKS)}.")] = None,
    backend: options.Backend = options.BackendName.auto,
) -> None:
    """Measure weaklink against its own targets. Exits 1 if one is missed."""
    for name in names or ():
        if name not in BENCHMARKS:
            raise typer.BadParameter(f"{name} is not a benchmark. {suggestion(name, BENCHMARKS)}")
    chosen, rows = choose_backend(BackendChoice(backend.value)).name, []
    is_any_missed = False
    for name in names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="weaklink-bench-") as folder:
            try:
                findings = list(BENCHMARKS[name](Bench(chosen, Path(folder))))
            except WeaklinkError as error:
                findings = [Finding(f"did not finish: {error}", "", "", False)]
        for finding in findings:
            is_any_missed |= finding.met is False
            rows.append([name, finding.what, finding.value, finding.target, _VERDICTS[finding.met]])
            say(" | ".join(rows[-1]))
    print_table(Table(["benchmark", "measure", "value", "target", "verdict"], rows, f"Backend: {chosen}"))
    sys.exit(is_any_missed)


typer.run(main)
