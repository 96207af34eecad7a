"""Rows as CSV and JSON."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from weaklink.results.result import COLUMNS
from weaklink.results.run import Run
from weaklink.scenario.case import SETTINGS, label, shown


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e5 else f"{value:.6g}"
    # A spreadsheet would run text that starts so as a formula.
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else shown(value)


def to_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def run_as_csv(run: Run) -> str:
    if run.timings:
        tunnels = {row.id: {"tunnel_mbit_s": row.mbit_s} for row in run.rows}
        timings = [{**timing, **tunnels.get(timing.get("case_id", 0), {})} for timing in run.timings]
        return to_csv(list(dict.fromkeys(name for timing in timings for name in timing)), timings)
    return to_csv(COLUMNS, (row.columns() for row in run.rows))


def run_as_json(run: Run) -> dict[str, Any]:
    timings = {"timings": run.timings} if run.timings else {}
    cases = [row.columns() for row in run.rows]
    return {"folder": str(run.folder), **run.facts.as_json(), "sources": run.sources, "cases": cases, **timings}


def run_as_benchmark(run: Run) -> list[dict[str, object]]:
    """For github-action-benchmark's customBiggerIsBetter. A case's name is the same from run to run."""
    extra = f"Host CPU: {run.facts.host.cpu or 'not known'}. OpenVPN {run.facts.tools.openvpn or 'not known'}."
    return [
        {
            "name": label(row.settings, SETTINGS),
            "unit": "Mbit/s" if row.mbit_s else "round trips/s",
            "value": round(row.speed.value, 3),
            "range": f"± {(row.speed.interval()[1] - row.speed.interval()[0]) / 2:.3g}",
            "extra": extra + " It is a raw timing, so it moves with the host." * (not row.evidence),
        }
        for row in run.rows
        if row.speed
    ]
