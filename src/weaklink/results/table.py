"""A table of text, built once and shown on a terminal, as Markdown or as HTML."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from weaklink.results.summary import Row, Run
from weaklink.scenario.case import shown

_FIGURE = re.compile(r"[-+]?[\d.,]+(e[-+]\d+)?%?( ?(–|to) ?[-+]?[\d.,]+%?)?")


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    notes: Sequence[str] = field(default_factory=list)

    @cached_property
    def numeric_columns(self) -> list[bool]:
        columns = ({row[index] for row in self.rows} - {"", "failed", "skipped"} for index in range(len(self.headers)))
        return [bool(cells) and all(map(_FIGURE.fullmatch, cells)) for cells in columns]

    def without_empty_columns(self) -> "Table":
        kept = [index for index in range(len(self.headers)) if any(row[index] for row in self.rows)]
        rows = [[row[index] for index in kept] for row in self.rows]
        return Table([self.headers[index] for index in kept], rows, self.title, self.notes)


def number(value: float | None) -> str:
    """Three significant digits are all that these measurements have."""
    if value is None:
        return ""
    return (
        f"{value:,.0f}"
        if abs(value) >= 99.95 or value == 0
        else f"{value:#.3g}"
        if abs(value) >= 0.001
        else f"{value:.1e}"
    )


def span(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{number(low)}–{number(high)}"


def percent_change(ratio: float | None) -> str:
    return "" if ratio is None else f"{100 * (ratio - 1):+.1f}%"


def _result_cells(run: Run) -> dict[str, Callable[[Row], str]]:
    def figure(column: str, wanted: bool = True) -> Callable[[Row], str]:
        return lambda row: number(row[column]) if wanted else ""

    def any_case(setting: str, *values: object) -> bool:
        return any(row[setting] in values for row in run.rows)

    about_latency = any_case("traffic", "ping") or any(row["link_delay"] != "0ms" for row in run.rows)
    return {
        "Mbit/s": lambda row: number(row["mbit_s"]) or ("" if row["status"] == "ok" else row["status"]),
        "95% interval": lambda row: span(row["mbit_s_low"], row["mbit_s_high"]),
        "real box": lambda row: span(row["hardware_mbit_s_low"], row["hardware_mbit_s_high"]),
        "published": figure("published_mbit_s"),
        "packets/s": figure("packets_s"),
        "fairness": figure("fairness", any_case("layout", "server")),
        "TCP window": figure("tcp_window_bytes", any_case("layout", "server")),
        "resent": lambda row: (
            f"{row['retransmits']:,.0f}" if row["layout"] == "bond" and row["retransmits"] is not None else ""
        ),
        "reordered %": lambda row: number(row["reordered_percent"]) if row["layout"] == "bond" else "",
        "compressor on %": figure("compressor_percent", any_case("compression", "lzo-adaptive")),
        "idle ms": figure("idle_rtt_ms"),
        "loaded ms": figure("loaded_rtt_ms", about_latency),
        "p99 ms": figure("loaded_rtt_p99_ms", about_latency),
        "stall ms": figure("longest_stall_ms", about_latency),
        "bottleneck": lambda row: shown(row["bottleneck"]),
        "evidence": lambda row: shown(row["evidence"]),
        "unsafe": lambda row: ", ".join(row.weaknesses) if row["mbit_s"] else "",
    }


def results_table(run: Run) -> Table:
    axes, cells = run.axes or ["cpu", "cipher"], _result_cells(run)
    notes: dict[str, int] = {}
    rows = []
    for row in run.rows:
        note = f"FAILED: {row['note']}" if row["status"] == "failed" else row["note"]
        mark = f"[{notes.setdefault(note, len(notes) + 1)}]" if note else ""
        rows.append([*(shown(row[axis]) for axis in axes), *(cell(row) for cell in cells.values()), mark])
    footnotes = [f"[{index}] {note}" for note, index in notes.items()]
    return Table([*axes, *cells, "note"], rows, notes=footnotes).without_empty_columns()
