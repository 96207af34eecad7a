from pathlib import Path
from typing import Annotated

import typer

from weaklink.cli import options
from weaklink.cli.output import print_json, print_table
from weaklink.errors import InputError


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
    from weaklink.report import compare as report
    from weaklink.results.compare import by_setting, compare_runs, narrowed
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
        comparison = compare_runs(runs[0], runs[1], chosen)
        data, table = report.comparison_json(comparison), report.comparison_table(comparison)
    elif by:
        found = by_setting(runs[0], by, baseline)
        data, table = report.by_setting_json(runs[0], found), report.by_setting_table(runs[0], found, chosen)
    else:
        data, table = report.ranking_json(runs[0]), report.ranking_table(runs[0], chosen)
    if json:
        print_json(data)
    else:
        print_table(table.without_empty_columns())
