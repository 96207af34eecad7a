from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weaklink.cli import options
from weaklink.cli.output import print_json, print_table
from weaklink.errors import InputError

if TYPE_CHECKING:
    from weaklink.report.table import Table
    from weaklink.results.metrics import Metric
    from weaklink.results.summary import Run


def compare(
    run: Annotated[Path, typer.Argument(help="A run's folder. Alone, its cases are ranked.")],
    other: Annotated[
        Path | None, typer.Argument(metavar="[RUN]", help="A second run, to compare case by case.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="SETTING", help="Give time ratios for this setting.")] = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="VALUE", help="For --by. Default: the fastest case's.")
    ] = None,
    where: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Only such cases. Repeatable.")] = None,
    metric: options.MetricName = "throughput",
    json: options.Json = False,
) -> None:
    """Rank a run's cases, compare the values of one setting, or compare two runs."""
    from weaklink.results.compare import narrowed
    from weaklink.results.metrics import parse_metric
    from weaklink.results.store import read_run

    if (baseline and not by) or (by and other):
        raise InputError("--baseline goes with --by, and both go with a single run. Leave one out.")
    chosen = options.parsed("--metric", metric, parse_metric)
    runs = [narrowed(read_run(path), where or []).by(chosen) for path in (run, other) if path]
    for each in runs:
        if not any(row.speed for row in each.rows):
            cure = "Run it with `call: true`." if chosen.is_of_a_call else "See `weaklink report`."
            raise InputError(f"{each.folder} has no case with a measured {chosen.column} to compare. {cure}")
    if other:
        data, table = _two_runs(runs[0], runs[1], chosen)
    else:
        data, table = _by_setting(runs[0], by, baseline, chosen) if by else _ranking(runs[0], chosen)
    if json:
        print_json(data)
    else:
        print_table(table.without_empty_columns())


def _ranking(run: "Run", metric: "Metric") -> tuple[dict[str, Any], "Table"]:
    from weaklink.report.table import Table, number, sources_in_words, span

    scores = {row.id: row.speed.value for row in run.rows if row.speed and row.mbit_s}
    ranked = sorted((row for row in run.rows if row.id in scores), key=lambda row: -scores[row.id])
    entries = [
        {"rank": rank, "case": run.label(row), "time_ratio": scores[ranked[0].id] / scores[row.id], **row.columns()}
        for rank, row in enumerate(ranked, 1)
    ]
    rows = [
        [
            *(str(entry["rank"]), run.label(row), number(row.mbit_s), span(row.mbit_s_low, row.mbit_s_high)),
            number(metric.figure(row)) * metric.is_of_a_call,
            *(f"{entry['time_ratio']:.3f}", ", ".join(row.weaknesses)),
        ]
        for entry, row in zip(entries, ranked, strict=True)
    ]
    headers = ["rank", "case", "Mbit/s", "95% interval", metric.column, "time ratio", "unsafe"]
    return {"ranking": entries, "sources": run.sources}, Table(headers, rows, notes=sources_in_words(run.sources))


def _by_setting(run: "Run", by: str, baseline: str | None, metric: "Metric") -> tuple[dict[str, Any], "Table"]:
    from dataclasses import asdict

    from weaklink.report.table import Table, sources_in_words
    from weaklink.results import compare as comparing
    from weaklink.scenario.algorithms import weakness
    from weaklink.scenario.case import shown

    axis = comparing.setting_name(by, "--by")
    if axis not in run.axes:
        raise InputError(f"--by {axis}: it has one value in this run. What varies: {', '.join(run.axes) or 'nothing'}.")
    fastest = max(run.rows, key=lambda row: row.speed.value if row.speed else 0)
    base = comparing.value_in(run, axis, baseline, "--baseline") if baseline else fastest.settings[axis]
    if not (ratios := comparing.time_ratios(run, axis, base)):
        raise InputError(f"--baseline {shown(base)}: none of its cases was measured. Choose another.")
    rows = [
        [
            shown(each.value) or "default",
            *(
                "" if figure is None else f"{figure:.4f}"
                for figure in (each.mean, each.deviation, each.median, each.minimum, each.maximum)
            ),
            *(str(each.pairs), weakness(axis, each.value) or ""),
        ]
        for each in ratios
    ]
    compared = {each.value for each in ratios}
    unmatched = list(
        dict.fromkeys(shown(row.settings[axis]) or "default" for row in run.rows if row.settings[axis] not in compared)
    )
    what = {"ms": metric.title.capitalize(), "%": "Packets sent for each delivered"}.get(metric.unit, "Transfer time")
    title = f"{what} ÷ that with {axis} {shown(base) or 'default'}, all other settings alike"
    notes = [f"No measured partner: {', '.join(unmatched)}"] if unmatched else []
    notes += sources_in_words({axis: run.sources[axis]})
    data = {"by": axis, "baseline": base, "time_ratios": list(map(asdict, ratios)), "without_partner": unmatched}
    headers = [axis, "mean", "deviation", "median", "minimum", "maximum", "pairs", "unsafe"]
    return data | _ranking(run, metric)[0], Table(headers, rows, title, notes)


def _two_runs(first: "Run", second: "Run", metric: "Metric") -> tuple[dict[str, Any], "Table"]:
    from weaklink.report.table import Table, change_span, number, percent_change, sources_in_words
    from weaklink.results.compare import compare_runs

    data = compare_runs(first, second, metric)
    second_column, unit = (metric.column, metric.unit) if metric.is_of_a_call else ("idle_rtt_ms", "ms")
    rows = [
        [
            case["case"],
            *(number(case[f"{side}_{name}"]) for name in ("mbit_s", second_column) for side in "ab"),
            percent_change(metric.change(case["ratio"])),
            change_span(metric.change(case["ratio_low"]), metric.change(case["ratio_high"])),
            change_span(case["hardware_ratio_low"], case["hardware_ratio_high"]),
            case["verdict"],
        ]
        for case in data["cases"]
    ]
    kinds = {"changed_settings": "Changed", "only_in_a": "Only in A", "only_in_b": "Only in B", "warnings": "Warning"}
    notes = [f"{lead}: {line}" for key, lead in kinds.items() for line in data[key]]
    notes += sources_in_words(data["sources"])
    headers = [
        "case",
        "A Mbit/s",
        "B Mbit/s",
        f"A {unit}",
        f"B {unit}",
        f"change in {metric.title}",
        "95% interval",
        "real box",
        "B is",
    ]
    return data, Table(headers, rows, notes=notes)
