"""The charts of a run that times primitives or protocols."""

import statistics
from collections.abc import Iterator
from typing import Literal

from weaklink.report.drawing import COLOURS, Chart, drawing, legend_below, line_styles, plain_log_scales
from weaklink.report.table import number
from weaklink.results.run import Run
from weaklink.scenario.algorithms import DIGEST_BYTES
from weaklink.timing.tables import forum_rule, of_test, speed_series

_MOST_LINES, _MOST_POINTS = 16, 500
_COSTS: tuple[Literal["fitted_cost", "paper_cost"], ...] = ("fitted_cost", "paper_cost")
_MODELS = {"fitted": "the fitted model", "paper": "the paper's model"}


def timing_charts(run: Run) -> list[Chart]:
    signatures = {each["algorithm"]: (each["signs_s"], each["verifies_s"]) for each in of_test(run, "signature")}
    rules = {timing["algorithm"]: (timing["rule_mbit_s"], rate) for timing, rate in forum_rule(run)}
    return [
        *_speeds(run),
        *_paired_bars("Signatures", signatures, ("signs", "verifies"), "per second"),
        *_paired_bars("The forum rule and a real tunnel", rules, ("3200 ÷ seconds", "measured tunnel"), "Mbit/s"),
        *_fit(run),
        *_trial(run),
    ]


def _speeds(run: Run) -> Iterator[Chart]:
    for title, digests in (("Ciphers", False), ("Digests", True)):
        series = [(name, timings) for name, timings in speed_series(run).items() if (name in DIGEST_BYTES) == digests]
        if not series:
            continue
        chart = Chart(f"{title} by block size", "Both axes are logarithmic.")
        with drawing(chart, 3 + 0.17 * len(series[:_MOST_LINES])) as axes:
            for (name, timings), style in zip(series[:_MOST_LINES], line_styles(), strict=False):
                axes.plot(
                    [each["bytes"] or 0 for each in timings],
                    [each["kb_s"] / 1000 for each in timings],
                    label=name,
                    **style,
                )
            plain_log_scales(axes)
            axes.set(xlabel="bytes", ylabel="MB/s")
            axes.grid()
            legend_below(axes)
        yield chart


def _paired_bars(
    title: str, pairs: dict[str, tuple[float, float]], names: tuple[str, str], unit: str
) -> Iterator[Chart]:
    if not pairs:
        return
    chart = Chart(title)
    with drawing(chart, 1 + 0.5 * len(pairs)) as axes:
        for side, name in enumerate(names):
            values = [pair[side] for pair in pairs.values()]
            places = [place + 0.38 * side - 0.19 for place in range(len(pairs))]
            bars = axes.barh(places, values, 0.36, label=name, color=COLOURS[side])
            axes.bar_label(bars, list(map(number, values)), padding=3, size=8)
        axes.set_yticks(range(len(pairs)), list(pairs), size=8)
        axes.set(xlabel=unit, xlim=(0, 1.2 * max(map(max, pairs.values()))))
        axes.invert_yaxis()
        legend_below(axes, 2)
    yield chart


def _fit(run: Run) -> Iterator[Chart]:
    if not (timings := of_test(run, "operation")) or not run.facts.model:
        return
    for name, curve in run.facts.model.curves.items():
        sizes = sorted({each["bytes"] or 0 for each in timings})
        times = [
            [each["ns"] / 1000 for each in timings if (each["class"], each["bytes"]) == (name, size)] for size in sizes
        ]
        smooth = [sizes[0] * (sizes[-1] / sizes[0]) ** (step / 60) for step in range(61)]
        chart = Chart(name.replace("_", " ").capitalize(), "Both axes are logarithmic.")
        with drawing(chart, 3) as axes:
            fastest, slowest = ([bound(each) for each in times] for bound in (min, max))
            axes.fill_between(sizes, fastest, slowest, color=COLOURS[4], alpha=0.25, label="all algorithms")
            axes.plot(
                sizes, list(map(statistics.mean, times)), "o", color=COLOURS[0], markersize=4.5, label="their mean"
            )
            axes.plot(smooth, list(map(curve, smooth)), color=COLOURS[5], label="the cubic")
            plain_log_scales(axes)
            axes.set(xlabel="bytes", ylabel="µs")
            legend_below(axes, 3)
        yield chart


def _trial(run: Run) -> Iterator[Chart]:
    if not (scores := run.facts.scores):
        return
    size = scores[len(scores) // 2].bytes
    rows = [each for each in of_test(run, "protocol") if each["bytes"] == size]
    pairs = list(zip(rows[::2], rows[1::2], strict=False))[:_MOST_POINTS]
    chart = Chart(
        "Estimated against measured", f"Cost ratios of {len(pairs)} pairs of protocols, with {size}-byte messages."
    )
    with drawing(chart, 4) as axes:
        measured = [first["measured_ns"] / second["measured_ns"] for first, second in pairs]
        for cost, name, style in zip(_COSTS, _MODELS.values(), line_styles(), strict=False):
            estimated = [first[cost] / second[cost] for first, second in pairs]
            style.update(linestyle="none", markersize=2.5)
            axes.plot(measured, estimated, label=name, alpha=0.6, **style)
        axes.axline((1, 1), (10, 10), color="black", linewidth=0.7)
        plain_log_scales(axes)
        axes.set(xlabel="measured ratio", ylabel="estimated ratio")
        legend_below(axes, 2)
    yield chart

    chart = Chart("Error against message size", "The share of all pairs that a model ranks wrongly.")
    with drawing(chart, 4) as axes:
        styles = line_styles()
        for model, name in _MODELS.items():
            errors = [getattr(score, model).wrongly_ranked_percent for score in scores]
            axes.plot([score.bytes for score in scores], errors, label=name, **next(styles))
        reported = {score.bytes: error for score in scores if (error := score.papers_error_percent)}
        axes.plot(list(reported), list(reported.values()), label="the error that the paper reports", **next(styles))
        axes.set(xlabel="bytes", ylabel="%", ylim=(0, None))
        axes.grid()
        legend_below(axes, 2)
    yield chart
