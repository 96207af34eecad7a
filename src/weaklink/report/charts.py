"""The charts of a scenario's run, chosen from the settings that vary."""

import math
import textwrap
from collections.abc import Iterator, Sequence

from weaklink.report import buyer
from weaklink.report.drawing import COLOURS, Chart, drawing, fitting, legend_below, line_styles
from weaklink.report.table import number
from weaklink.results.buying import BuyersAdvice
from weaklink.results.compare import ranking
from weaklink.results.result import Result
from weaklink.results.run import Run
from weaklink.scenario.algorithms import weakness
from weaklink.scenario.case import label, varying

_MOST_BARS, _SLOWEST_BARS = 18, 4
_MOST_PANELS, _MOST_LINES, _MOST_POINTS = 4, 8, 12
_VERDICT_COLOURS = {"surely": "#5fc4a6", "probably": "#f0c05a", "no": "#c4c4c4"}
_UNSAFE = "⚠ "


def charts_for(run: Run) -> list[Chart]:
    if isinstance(run.facts.advice, BuyersAdvice):
        return [buyers_chart(run.facts.advice)]
    ranked = ranking(run)
    idle = sorted((row for row in run.rows if row.idle_rtt_ms), key=lambda row: row.idle_rtt_ms or 0)
    calls = [row for row in ranked if row.case.call and row.loaded_rtt_ms]
    return [
        *([_against_delay(run, calls)] if calls else []),
        *([_bars(run, ranked, "mbit_s", "Throughput, fastest first", "Mbit/s")] if ranked else []),
        *_heat_maps(ranked),
        *_tunnel_counts(run, ranked),
        *([_bars(run, idle, "idle_rtt_ms", "Idle round trip, shortest first", "ms")] if idle else []),
    ]


def _bars(run: Run, ranked: Sequence[Result], column: str, title: str, unit: str) -> Chart:
    rows = [*ranked[: _MOST_BARS - _SLOWEST_BARS], *ranked[-_SLOWEST_BARS:]] if ranked[_MOST_BARS:] else ranked
    captions = [
        f"The first {_MOST_BARS - _SLOWEST_BARS} and the last {_SLOWEST_BARS} of {len(ranked):,}."
        * (len(rows) < len(ranked)),
        "Whiskers show the measurement's 95% interval." * (column == "mbit_s"),
        "Diamonds are published figures." * any(row.published_mbit_s for row in rows),
        "Hatched bars, marked ⚠, are unsafe to deploy." * any(row.weaknesses for row in rows),
    ]
    chart, cpus = Chart(title, " ".join(filter(None, captions))), list(dict.fromkeys(row.case.cpu for row in run.rows))
    names = [textwrap.fill(fitting(_UNSAFE * bool(row.weaknesses) + run.label(row), 115), 62) for row in rows]
    step = 0.36 + 0.13 * max(name.count("\n") for name in names)
    with drawing(chart, 0.6 + step * len(rows)) as axes:
        ends = [max(getattr(row, column), row.mbit_s_high or 0, row.published_mbit_s or 0) for row in rows]
        for place, (row, name, end) in enumerate(zip(rows, names, ends, strict=True)):
            value, colour = getattr(row, column), COLOURS[cpus.index(row.case.cpu) % len(COLOURS)]
            reach = _whiskers([row]) if column == "mbit_s" else None
            hatch = "////" if row.weaknesses else None
            axes.barh(place, value, 0.13 / step, xerr=reach, color=colour, hatch=hatch, edgecolor="white", capsize=2)
            axes.annotate(name, (0, place), (2, 6), textcoords="offset points", va="bottom", size=8.5).set_in_layout(
                False
            )
            axes.annotate(number(value), (end, place), (6, 0), textcoords="offset points", va="center", weight="bold")
            if row.published_mbit_s:
                axes.plot(row.published_mbit_s, place, "D", color="white", markeredgecolor="black", markersize=4.5)
        axes.set(xlim=(0, max(ends) * 1.16), ylim=(len(rows) - 0.6, -0.8), yticks=[], xlabel=unit)
        axes.grid(axis="x")
    return chart


def _against_delay(run: Run, calls: Sequence[Result]) -> Chart:
    rows = sorted(calls, key=lambda row: row.loaded_rtt_ms or 0)
    rows = [*rows[: _MOST_POINTS // 2], *rows[-_MOST_POINTS // 2 :]] if rows[_MOST_POINTS:] else rows
    caption = "Up and to the left is better. Each line runs from the median round trip to its 99th percentile."
    caption += f" These are the best and the worst {len(rows)} of {len(calls)}." * (len(rows) < len(calls))
    chart = Chart("Throughput against a call's delay", caption)
    with drawing(chart, 2.8 + 0.19 * len(rows)) as axes:
        for row, style in zip(rows, line_styles(), strict=False):
            delays = [row.loaded_rtt_ms or 0, row.loaded_rtt_p99_ms or 0]
            style |= {"markersize": 7, "markevery": [0], "label": fitting(run.label(row))}
            axes.plot(delays, [row.rate] * 2, **style)
        axes.set(xlabel="round trip under load, ms", ylabel="Mbit/s", ylim=(0, 1.15 * max(row.rate for row in rows)))
        axes.set_xlim(left=0)
        axes.grid()
        legend_below(axes)
    return chart


def _whiskers(rows: Sequence[Result]) -> list[list[float]]:
    return [[row.rate - (row.mbit_s_low or 0) for row in rows], [(row.mbit_s_high or 0) - row.rate for row in rows]]


def _grouped(rows: Sequence[Result], axes: Sequence[str]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for row in rows:
        groups.setdefault(label(row.settings, axes) if axes else "", []).append(row)
    return groups


def _panels(groups: dict[str, list[Result]], title: str, caption: str) -> Iterator[tuple[Chart, list[Result]]]:
    rest = f" These are the fastest {_MOST_PANELS} of {len(groups)} such charts." * (len(groups) > _MOST_PANELS)
    for name, rows in list(groups.items())[:_MOST_PANELS]:
        yield Chart(f"{title}: {name}" if name else title, caption + rest), rows


def _heat_maps(ranked: Sequence[Result]) -> Iterator[Chart]:
    paired = [row for row in ranked if row.case.cipher and row.case.auth]
    others = [axis for axis in varying(row.settings for row in paired) if axis not in ("cipher", "auth")]
    groups = {
        name: rows
        for name, rows in _grouped(paired, others).items()
        if all(len({row.settings[axis] for row in rows}) > 1 for axis in ("cipher", "auth"))
    }
    rates = [row.rate for rows in groups.values() for row in rows]
    for chart, rows in _panels(
        groups, "Cipher × digest", "Mbit/s; brighter is faster. ⚠ marks what is unsafe to deploy."
    ):
        ciphers, digests = (list(dict.fromkeys(row.settings[axis] for row in rows)) for axis in ("cipher", "auth"))
        cells = {(ciphers.index(row.case.cipher), digests.index(row.case.auth)): row.rate for row in rows}
        grid = [[cells.get((y, x), math.nan) for x in range(len(digests))] for y in range(len(ciphers))]
        if risk := weakness("compression", rows[0].case.compression):
            chart.caption += f" ⚠ All of these: {risk}."
        with drawing(chart, 1.1 + 0.22 * len(ciphers)) as axes:
            image = axes.pcolormesh(
                range(len(digests)), range(len(ciphers)), grid, cmap="cividis", vmin=min(rates), vmax=max(rates)
            )
            for (y, x), rate in cells.items() if len(digests) <= 11 else ():
                ink = "black" if rate > (min(rates) + max(rates)) / 2 else "white"
                axes.text(x, y, number(rate), ha="center", va="center", size=7.5, color=ink).set_in_layout(False)
            if len(digests) > 11:
                axes.figure.colorbar(image)
            axes.set_yticks(range(len(ciphers)), [_marked("cipher", name) for name in ciphers], size=8)
            names = [_marked("auth", name) for name in digests]
            axes.set_xticks(range(len(digests)), names, size=8, rotation=45, ha="right", rotation_mode="anchor")
            axes.invert_yaxis()
        yield chart


def _marked(setting: str, value: object) -> str:
    return _UNSAFE * bool(weakness(setting, value)) + str(value)


def _tunnel_counts(run: Run, ranked: Sequence[Result]) -> Iterator[Chart]:
    tunnelled = [row for row in ranked if row.case.tunnels]
    groups = {
        run.title(cpu): rows
        for cpu, rows in _grouped(tunnelled, ["cpu"]).items()
        if len({row.case.tunnels for row in rows}) > 1
    }
    for chart, rows in _panels(groups, "Throughput against tunnel count", "Whiskers show the 95% interval."):
        lines = _grouped(rows, [axis for axis in varying(row.settings for row in rows) if axis != "tunnels"])
        if not (lines := {name: points for name, points in lines.items() if points[1:]}):
            continue
        chart.caption += f" These are {_MOST_LINES} of {len(lines)} lines." * (len(lines) > _MOST_LINES)
        counts = sorted({row.case.tunnels for row in rows})
        ceilings = sorted({row.link_mbit_s for row in rows if row.link_mbit_s})[:3]
        with drawing(chart, 3 + 0.18 * min(len(lines), _MOST_LINES)) as axes:
            for (name, points), style in zip(list(lines.items())[:_MOST_LINES], line_styles(), strict=False):
                points.sort(key=lambda row: row.case.tunnels)
                places, rates = [row.case.tunnels for row in points], [row.rate for row in points]
                axes.errorbar(
                    places,
                    rates,
                    _whiskers(points),
                    label=fitting(_UNSAFE * bool(points[0].weaknesses) + name),
                    capsize=2,
                    **style,
                )
            for ceiling in ceilings:
                if ceiling > 5 * rows[0].rate:  # drawn, it would flatten the lines
                    chart.caption += f" The link's ceiling, {number(ceiling)} Mbit/s, lies far above."
                else:
                    name = f"the link's ceiling, {number(ceiling)} Mbit/s"
                    axes.axhline(ceiling, color="black", linestyle="--", linewidth=1, label=name)
            if counts[-1] > 8 * counts[0]:
                axes.set_xscale("log", base=2)
            axes.set_xticks(counts[:: 1 + len(counts) // 12], map(str, counts[:: 1 + len(counts) // 12]))
            axes.set(xlabel="tunnels", ylabel="Mbit/s", ylim=(0, axes.get_ylim()[1] * 1.05))
            axes.grid()
            legend_below(axes)
        yield chart


def buyers_chart(advice: BuyersAdvice) -> Chart:
    boxes = [box for box in buyer.leading(advice.cpus) if box.result.mbit_s]
    chart = Chart("What a real box should do", "Bars are the real-box range, and dots the figure, with one server.")
    with drawing(chart, 0.85 + 0.19 * len(boxes)) as axes:
        for place, box in enumerate(boxes):
            low, high = (
                end or box.result.rate for end in (box.result.hardware_mbit_s_low, box.result.hardware_mbit_s_high)
            )
            axes.barh(place, high - low, 0.55, left=low, color=_VERDICT_COLOURS[box.verdict])
            axes.plot(box.result.rate, place, "o", color="black", markersize=4)
        need = max((box.need_mbit_s for box in boxes), default=advice.need_mbit_s)
        axes.axvline(need, color="black", linestyle="--", linewidth=1)
        axes.annotate(
            f"needed: {number(need)}", (need, 1), xycoords=("data", "axes fraction"), ha="center", va="bottom"
        )
        axes.set_yticks(range(len(boxes)), [f"{fitting(box.title, 28)}: {box.verdict}" for box in boxes], size=8)
        axes.set(xlim=(0, axes.get_xlim()[1] * 1.04), ylim=(len(boxes) - 0.5, -0.5), xlabel="Mbit/s")
        axes.grid(axis="x")
    return chart
