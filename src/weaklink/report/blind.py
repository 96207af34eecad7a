"""The blind test of the catalogue, as tables and as JSON."""

import statistics
from dataclasses import asdict
from typing import Any

from weaklink.cpu.blind import SHARE_TO_HOLD, BlindPrediction, BlindTest
from weaklink.report.table import Table, number, percent_change

_MEDIAN_PERCENT, _WIDEST = 25, 3  # the project's targets
_TITLES = {
    "estimated": "OpenVPN, with each CPU's tunnel figures left out in turn (Mbit/s)",
    "wireguard": "WireGuard from wg-bench, with each CPU left out in turn (Mbit/s)",
}
_ORIGINS = {
    "fitted": "one box under another system, with the same cipher and traffic",
    "derived": "one box under another system, with any traffic",
    "estimated": "left-out CPUs, each against the range that the others give",
    "wireguard": "left-out CPUs, each against the range that the others give",
}


def _error_percent(each: BlindPrediction) -> float:
    return 100 * (each.predicted_mbit_s / each.published_mbit_s - 1)


def _median_error(predictions: list[BlindPrediction], predicted: str = "predicted_mbit_s") -> float:
    """Each CPU counts once."""
    errors: dict[str, list[float]] = {}
    for each in predictions:
        errors.setdefault(each.cpu, []).append(100 * abs(getattr(each, predicted) / each.published_mbit_s - 1))
    return statistics.median(map(statistics.median, errors.values()))


def checks(test: BlindTest) -> list[dict[str, Any]]:
    predictions, found = test.predictions["estimated"], test.ranges["estimated"]
    error, share, width = _median_error(predictions), found.held / found.reports, found.factor**2
    rows = [
        ("median error %", error, f"≤ {_MEDIAN_PERCENT}", error <= _MEDIAN_PERCENT),
        ("reports inside the range %", 100 * share, f"≥ {100 * SHARE_TO_HOLD:g}", share >= SHARE_TO_HOLD),
        ("range, high ÷ low", width, f"≤ {_WIDEST}", width <= _WIDEST),
        ("median error % from core and clock alone", _median_error(predictions, "core_alone_mbit_s"), "", None),
        ("WireGuard's median error %", _median_error(test.predictions["wireguard"]), "", None),
    ]
    return [dict(zip(("what", "value", "target", "met"), row, strict=True)) for row in rows]


def as_json(test: BlindTest) -> dict[str, Any]:
    reports = [
        {"kind": kind, **asdict(each), "error_percent": _error_percent(each)}
        for kind, predictions in test.predictions.items()
        for each in predictions
    ]
    constants = asdict(test.handling) | {
        "wireguard_per_wg_bench": test.wireguard_per_wg_bench,
        "dco_per_wireguard": test.dco_per_wireguard,
    }
    ranges = {kind: asdict(each) for kind, each in test.ranges.items()}
    return {"reports": reports, "ranges": ranges, "constants": constants, "checks": checks(test)}


def tables(test: BlindTest) -> list[Table]:
    headers = ["box", "report", "figure", "published", "predicted", "error", "from core and clock", "in range"]
    found = [
        Table(headers, list(map(_row, test.predictions[kind])), title).without_empty_columns()
        for kind, title in _TITLES.items()
    ]
    ranges = [
        [kind, f"{1 / each.factor:.2f} to {each.factor:.2f}", each.share_in_words, _ORIGINS[kind]]
        for kind, each in test.ranges.items()
    ]
    verdicts = {True: "met", False: "MISSED", None: ""}
    judged = [[each["what"], number(each["value"]), each["target"], verdicts[each["met"]]] for each in checks(test)]
    return [
        *found,
        Table(["evidence", "real box ÷ figure", "holds", "of these reports"], ranges),
        Table(["left-out CPUs", "value", "target", "verdict"], judged),
    ]


def _row(each: BlindPrediction) -> list[str]:
    published, alone = each.published_mbit_s, each.core_alone_mbit_s
    return [
        *(each.title, each.source, each.figure, number(published), number(each.predicted_mbit_s)),
        *(percent_change(each.predicted_mbit_s / published), percent_change(alone and alone / published)),
        "yes" if each.inside else "no",
    ]
