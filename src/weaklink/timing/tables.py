"""The tables and the answer of a run that times primitives or protocols."""

import statistics
from collections.abc import Iterator, Mapping

from weaklink.report.table import Table, number
from weaklink.results.class_model import ClassModel, FitError
from weaklink.results.run import Run
from weaklink.results.timing import Timing
from weaklink.scenario.algorithms import is_aead

_PACKET_BYTES = 1500
_FROM_PROFILE = (
    "These follow from the profile: it sets each speed at 1,500 bytes and each signing rate. "
    "The other figures keep the proportions of this host's OpenSSL."
)


def of_test(run: Run, test: str) -> list[Timing]:
    return [timing for timing in run.timings if timing["test"] == test and timing.get("status") != "failed"]


def speed_series(run: Run) -> dict[str, list[Timing]]:
    series: dict[str, list[Timing]] = {}
    for timing in of_test(run, "speed"):
        mode = {True: ", AES instructions", False: ", in software", None: ""}[timing["aes_instructions"]]
        series.setdefault(timing["algorithm"] + mode, []).append(timing)
    return series


def forum_rule(run: Run) -> list[tuple[Timing, float]]:
    """Each self-test, with its tunnel's Mbit/s."""
    rates = {row.id: row.mbit_s for row in run.rows}
    return [(timing, rate) for timing in of_test(run, "forum rule") if (rate := rates.get(timing["case_id"]))]


def tables(run: Run) -> list[Table]:
    found = [_speeds(run), _signatures(run), _forum_rule(run), _failures(run)]
    if run.facts.model:
        found.append(coefficients_table(run.facts.model, run.facts.fit_errors))
    if run.facts.scores:
        found.append(_scores(run))
    return [table.without_empty_columns() for table in found if table.rows]


def _speeds(run: Run) -> Table:
    series = speed_series(run)
    sizes = sorted({timing["bytes"] or 0 for timings in series.values() for timing in timings})
    rows = []
    for name, timings in series.items():
        by_size = {timing["bytes"]: number(timing["kb_s"] / 1000) for timing in timings}
        rows.append([name, *(by_size.get(size, "") for size in sizes), timings[0].get("evidence", "")])
    notes = [_FROM_PROFILE] if any(row[-1] for row in rows) else []
    return Table(["algorithm", *(f"{size:,} B" for size in sizes), "evidence"], rows, "MB/s by block size", notes)


def _signatures(run: Run) -> Table:
    rows = [
        [
            *(each["algorithm"], number(each["signs_s"]), number(each["verifies_s"])),
            *(number(each.get("profile_signs_s")), number(each.get("profile_verifies_s")), each.get("evidence", "")),
        ]
        for each in of_test(run, "signature")
    ]
    return Table(
        ["algorithm", "signs/s", "verifies/s", "profile's signs/s", "profile's verifies/s", "evidence"],
        rows,
        "Signatures",
    )


def _forum_rule(run: Run) -> Table:
    rows = [
        [
            timing["algorithm"],
            *map(number, (timing["seconds"], timing["rule_mbit_s"], rate, timing["rule_mbit_s"] / rate)),
        ]
        for timing, rate in forum_rule(run)
    ]
    headers = ["cipher", "seconds", "3200 ÷ seconds", "tunnel Mbit/s", "rule ÷ tunnel"]
    return Table(headers, rows, "The forum rule for openvpn --test-crypto, beside a measured tunnel")


def _failures(run: Run) -> Table:
    rows = [
        [each["algorithm"], number(each["bytes"]), each["note"]]
        for each in run.timings
        if each.get("status") == "failed"
    ]
    rows += [
        [f"{row.case.cipher} tunnel", "", row.note or ""] for row in run.rows if run.timings and row.status != "ok"
    ]
    return Table(["algorithm", "bytes", "reason"], rows, "Not measured")


def coefficients_table(model: ClassModel, errors: Mapping[str, FitError] | None = None) -> Table:
    columns = {
        "algorithms": "algorithms",
        "error_percent": "error %",
        "worst_error_percent": "worst %",
        "spread": "spread",
    }
    rows = [
        [
            name.replace("_", " "),
            *(f"{term:.6g}" for _, term in cubic),
            *(f"{getattr(errors[name], key):.3g}" if errors else "" for key in columns),
        ]
        for name, cubic in model.classes
    ]
    low, high = model.sizes
    title = f"Cost in {model.unit} = a4·x³ + a3·x² + a2·x + a1, for x from {low} to {high:,} bytes"
    notes = [
        "error: the mean miss of a class's mean time, as a share of its largest. worst: the most at any size.",
        "spread: the slowest algorithm of the class ÷ the fastest, which a class model cannot see.",
    ]
    return Table(
        ["class", "a4", "a3", "a2", "a1", *columns.values()], rows, title, notes if errors else ()
    ).without_empty_columns()


def _scores(run: Run) -> Table:
    rows = [
        [
            str(score.bytes),
            *(number(each.wrongly_ranked_percent) for each in (score.fitted, score.paper)),
            number(score.fitted.margin_percent),
            number(score.papers_error_percent),
            {True: "met", False: "MISSED", None: ""}[score.met],
            *(number(each.ratio_error_percent) for each in (score.fitted, score.paper)),
        ]
        for score in run.facts.scores or ()
    ]
    misranked, ratio_error = ([f"{what}, fitted", f"{what}, paper's"] for what in ("misranked", "ratio error"))
    headers = ["bytes", *misranked, "±", "target", "verdict", *ratio_error]
    notes = [f"Executed with {run.facts.executed_with}. The target is the error that the paper reports."]
    notes += ["It is missed if the fitted model is above it by more than its own 95% margin (±)."]
    return Table(headers, rows, "Per cent, over all pairs of protocols", notes).without_empty_columns()


def findings(run: Run) -> Iterator[str]:
    yield from _cipher_findings(run)
    if ratios := [timing["rule_mbit_s"] / rate for timing, rate in forum_rule(run)]:
        size = " to ".join(dict.fromkeys(map(number, (min(ratios), max(ratios)))))
        yield f"The forum rule gives {size} times what a tunnel carries. It sends no packet."
    if scores := run.facts.scores:
        fitted = statistics.mean(score.fitted.wrongly_ranked_percent for score in scores)
        paper = statistics.mean(score.paper.wrongly_ranked_percent for score in scores)
        yield f"Over all sizes, the fitted model misranks {number(fitted)}% of pairs; the paper's, {number(paper)}%."
    elif errors := run.facts.fit_errors:
        worst = max(each.error_percent for each in errors.values())
        yield f"Each cubic misses its class's mean time by at most {number(worst)}% of the largest, on average."


def _cipher_findings(run: Run) -> Iterator[str]:
    as_built: dict[str, Timing] = {}
    for timing in of_test(run, "speed"):
        if timing["bytes"] == _PACKET_BYTES:
            as_built.setdefault(timing["algorithm"], timing)  # the CPU's own mode is timed first
    if aead := [timing for name, timing in as_built.items() if is_aead(name)]:
        best = max(aead, key=lambda timing: timing["kb_s"])
        speed = number(best["kb_s"] / 1000)
        yield f"At 1,500 bytes on {best['cpu']}, the fastest AEAD cipher is {best['algorithm']}, at {speed} MB/s."
    if (chacha := as_built.get("CHACHA20-POLY1305")) and (gcm := as_built.get("AES-256-GCM")):
        basis = "; this follows from the profile" if "evidence" in gcm else ""
        yield f"CHACHA20-POLY1305 runs at {number(chacha['kb_s'] / gcm['kb_s'])} times the speed of AES-256-GCM{basis}."
