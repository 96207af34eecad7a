"""Comparisons, as tables and as JSON."""

from dataclasses import asdict
from typing import Any

from weaklink.report.table import Table, change_span, number, percent_change, sources_in_words, span
from weaklink.results.compare import BySetting, ComparedCase, Comparison, ranked_by_speed
from weaklink.results.metrics import Metric
from weaklink.results.run import Run
from weaklink.scenario.algorithms import weakness
from weaklink.scenario.case import shown


def ranking_json(run: Run) -> dict[str, Any]:
    entries = [
        {"rank": each.rank, "case": run.label(each.result), "time_ratio": each.time_ratio, **each.result.columns()}
        for each in ranked_by_speed(run)
    ]
    return {"ranking": entries, "sources": run.sources}


def ranking_table(run: Run, metric: Metric) -> Table:
    rows = [
        [
            *(str(each.rank), run.label(row), number(row.mbit_s), span(row.mbit_s_low, row.mbit_s_high)),
            number(metric.figure(row)) if metric.is_of_a_call else "",
            *(f"{each.time_ratio:.3f}", ", ".join(row.weaknesses)),
        ]
        for each in ranked_by_speed(run)
        for row in [each.result]
    ]
    headers = ["rank", "case", "Mbit/s", "95% interval", metric.column, "time ratio", "unsafe"]
    return Table(headers, rows, notes=sources_in_words(run.sources))


def by_setting_json(run: Run, found: BySetting) -> dict[str, Any]:
    return asdict(found) | ranking_json(run)


def by_setting_table(run: Run, found: BySetting, metric: Metric) -> Table:
    rows = [
        [
            shown(each.value) or "default",
            *(
                "" if figure is None else f"{figure:.4f}"
                for figure in (each.mean, each.deviation, each.median, each.minimum, each.maximum)
            ),
            *(str(each.pairs), str(weakness(found.by, each.value) or "")),
        ]
        for each in found.time_ratios
    ]
    what = {"ms": metric.title.capitalize(), "%": "Packets sent for each delivered"}.get(metric.unit, "Transfer time")
    title = f"{what} ÷ that with {found.by} {shown(found.baseline) or 'default'}, all other settings alike"
    notes = [f"No measured partner: {', '.join(found.without_partner)}"] if found.without_partner else []
    notes += sources_in_words({found.by: run.sources[found.by]})
    return Table([found.by, "mean", "deviation", "median", "minimum", "maximum", "pairs", "unsafe"], rows, title, notes)


def _verdict(case: ComparedCase, metric: Metric) -> str:
    if case.verdict == "not measured":
        return f"{case.a.status} in A, {case.b.status} in B"
    for_speed = {} if metric.is_of_a_call else {"better": "faster", "worse": "slower"}
    return for_speed.get(case.verdict, case.verdict)


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    cases = [_case_json(case, comparison.metric) for case in comparison.cases]
    return vars(comparison) | {"metric": comparison.metric.column, "cases": cases}


def _case_json(case: ComparedCase, metric: Metric) -> dict[str, Any]:
    figures = {
        f"{side}_{name}": getattr(result, name)
        for side, result in (("a", case.a), ("b", case.b))
        for name in ("mbit_s", "idle_rtt_ms", metric.column)
    }
    low, high = case.ratio.interval() if case.ratio else (None, None)
    real_low, real_high = case.hardware_ratios or (None, None)
    return {
        "case": case.case,
        **figures,
        "ratio": case.ratio and case.ratio.value,
        "ratio_low": low,
        "ratio_high": high,
        "verdict": _verdict(case, metric),
        "hardware_ratio_low": real_low,
        "hardware_ratio_high": real_high,
    }


def comparison_table(comparison: Comparison) -> Table:
    metric = comparison.metric
    column, unit = (metric.column, metric.unit) if metric.is_of_a_call else ("idle_rtt_ms", "ms")
    rows = [
        [
            case.case,
            *(number(getattr(result, name)) for name in ("mbit_s", column) for result in (case.a, case.b)),
            percent_change(metric.change(case.ratio.value)) if case.ratio else "",
            change_span(*map(metric.change, case.ratio.interval())) if case.ratio else "",
            change_span(*case.hardware_ratios) if case.hardware_ratios else "",
            _verdict(case, metric),
        ]
        for case in comparison.cases
    ]
    by_lead = {
        "Changed": comparison.changed_settings,
        "Only in A": comparison.only_in_a,
        "Only in B": comparison.only_in_b,
        "Warning": comparison.warnings,
    }
    notes = [f"{lead}: {line}" for lead, lines in by_lead.items() for line in lines]
    headers = ["case", "A Mbit/s", "B Mbit/s", f"A {unit}", f"B {unit}"]
    headers += [f"change in {metric.title}", "95% interval", "real box", "B is"]
    return Table(headers, rows, notes=[*notes, *sources_in_words(comparison.sources)])
