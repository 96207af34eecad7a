"""A table of text, built once and shown on a terminal, as Markdown or as HTML."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from weaklink.results.result import Result
from weaklink.results.run import Run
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
    if abs(value) >= 99.95 or value == 0:
        return f"{value:,.0f}"
    return f"{value:#.3g}" if abs(value) >= 0.001 else f"{value:.1e}"


def span(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{number(low)}–{number(high)}"


def percent_change(ratio: float | None) -> str:
    return "" if ratio is None else f"{100 * (ratio - 1):+.1f}%"


def change_span(low: float | None, high: float | None) -> str:
    return "" if low is None or high is None else " to ".join(map(percent_change, sorted((low, high))))


def sources_in_words(sources: Mapping[str, str]) -> list[str]:
    leads = {
        "modelled": "Modelled, so the difference is the CPU profile's",
        "measured": "Measured in the lab",
        "partly measured": "Partly the CPU profile's, and partly measured in the lab",
    }
    names = {source: [name for name in sources if sources[name] == source] for source in leads}
    return [f"{lead}: {', '.join(names[source])}." for source, lead in leads.items() if names[source]]


def _link_in_words(run: Run) -> list[str]:
    """Keeps the next line from crediting the CPU with what a link did."""
    if "modelled" in run.sources.values() and any(row.bottleneck == "link" for row in run.rows):
        return ["Where the bottleneck is the link, the figure is the link's, and no CPU changes it."]
    return []


def _result_cells(run: Run) -> dict[str, Callable[[Result], str]]:
    about_latency = any(row.case.traffic == "ping" or row.case.link_delay.seconds or row.case.call for row in run.rows)
    has_server = any(row.case.layout == "server" for row in run.rows)
    has_adaptive = any(row.case.compression == "lzo-adaptive" for row in run.rows)
    return {
        "box": lambda row: (
            title if "cpu" in (run.axes or ["cpu"]) and (title := run.title(row.case.cpu)) != row.case.cpu else ""
        ),
        "Mbit/s": lambda row: number(row.mbit_s) or ("" if row.status == "ok" else row.status),
        "95% interval": lambda row: span(row.mbit_s_low, row.mbit_s_high),
        "real box": lambda row: span(row.hardware_mbit_s_low, row.hardware_mbit_s_high),
        "published": lambda row: number(row.published_mbit_s),
        "packets/s": lambda row: number(row.packets_s),
        "fairness": lambda row: number(row.fairness) * has_server,
        "TCP window": lambda row: number(row.tcp_window_bytes) * has_server,
        "resent": lambda row: (
            f"{row.retransmits:,.0f}" if row.case.layout == "bond" and row.retransmits is not None else ""
        ),
        "reordered %": lambda row: number(row.reordered_percent) if row.case.layout == "bond" else "",
        "compressor on %": lambda row: number(row.compressor_percent) * has_adaptive,
        "idle ms": lambda row: number(row.idle_rtt_ms),
        "loaded ms": lambda row: number(row.loaded_rtt_ms) * about_latency,
        "p99 ms": lambda row: number(row.loaded_rtt_p99_ms) * about_latency,
        "jitter ms": lambda row: number(row.call_jitter_ms),
        "call loss %": lambda row: number(row.call_loss_percent),
        "stall ms": lambda row: (
            number(row.longest_stall_ms) * bool(row.idle_rtt_ms or row.loaded_rtt_ms) * about_latency
        ),
        "delay by": lambda row: shown(row.delay_method),
        "bottleneck": lambda row: shown(row.bottleneck),
        "evidence": lambda row: shown(row.evidence),
        "unsafe": lambda row: ", ".join(row.weaknesses) if row.mbit_s else "",
    }


def results_table(run: Run) -> Table:
    axes, cells = run.axes or ["cpu", "cipher"], _result_cells(run)
    notes: dict[str, int] = {}
    rows = []
    for row in run.rows:
        note = f"FAILED: {row.note}" if row.status == "failed" else row.note
        mark = f"[{notes.setdefault(note, len(notes) + 1)}]" if note else ""
        rows.append([*(shown(row.settings[axis]) for axis in axes), *(cell(row) for cell in cells.values()), mark])
    footnotes = [f"[{index}] {note}" for note, index in notes.items()]
    return Table(
        [*axes, *cells, "note"], rows, notes=[*footnotes, *_link_in_words(run), *sources_in_words(run.sources)]
    ).without_empty_columns()
