"""A stored run, read back as one row per case."""

import json
import sqlite3
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from weaklink.errors import Exit
from weaklink.results.sample import FIGURES, SUMMARISED
from weaklink.results.statistics import Estimate, median_estimate, usual_spread
from weaklink.results.store import reading
from weaklink.scenario.algorithms import weakness
from weaklink.scenario.case import SETTING_NAMES, Case, label, varying

# What to expect of the real box, as multiples of the figure. Even with a tunnel figure from the very CPU,
# another operating system moves an APU2 by 35% down, or 54% up.
HARDWARE_RANGE = {"fitted": (0.65, 1.55), "derived": (0.55, 1.8), "estimated": (0.4, 2.5)}
# The pace tunnel cancels the calibration's error, but for this much, which repeating a sample does not shrink.
_CALIBRATION_ERROR = 0.01
RESULT_COLUMNS = (
    *("status", "note", "mbit_s", "mbit_s_low", "mbit_s_high", "hardware_mbit_s_low", "hardware_mbit_s_high"),
    *("bottleneck", "evidence", "slow_motion", "samples", "published_mbit_s", *SUMMARISED),
    *("tunnel_shares_percent", "bond_method"),
)
COLUMNS = (*SETTING_NAMES, *RESULT_COLUMNS)
_SAMPLE_QUERY = f"""
SELECT {", ".join(FIGURES)}, bottleneck, notes,
    json_extract(details, '$.tunnel_mbit_s') AS tunnel_mbit_s, json_extract(details, '$.bond') AS bond
FROM samples WHERE case_id = ? AND kept ORDER BY id
"""


@dataclass(frozen=True)
class Row:
    id: int
    settings: dict[str, Any]
    results: dict[str, Any]
    problem: str | None = None
    speed: Estimate | None = None  # Mbit/s; for ping, round trips per second

    def __getitem__(self, column: str) -> Any:
        return self.settings[column] if column in self.settings else self.results.get(column)

    @property
    def case(self) -> Case:
        return Case(**self.settings)

    @property
    def weaknesses(self) -> dict[str, str]:
        """Why the case is unsafe to deploy, by setting."""
        ciphers = [("cipher", cipher) for cipher in dict.fromkeys(self.case.ciphers)]
        used = [*ciphers, ("auth", self["auth"]), ("compression", self["compression"])]
        return {setting: reason for setting, value in used if (reason := weakness(setting, value))}

    def speed_against(self, other: "Row") -> Estimate | None:
        comparable = (self["traffic"] == "ping") == (other["traffic"] == "ping")
        return self.speed / other.speed if self.speed and other.speed and comparable else None

    def columns(self) -> dict[str, Any]:
        return {column: self[column] for column in COLUMNS}


@dataclass(frozen=True)
class Run:
    folder: Path
    facts: dict[str, Any]
    rows: list[Row]
    timings: list[dict[str, Any]] = field(default_factory=list)

    @property
    def name(self) -> str:
        return str(self.facts["scenario"]["name"])

    @cached_property
    def axes(self) -> list[str]:
        return varying(row.settings for row in self.rows)

    def label(self, row: Row) -> str:
        return label(row.settings, self.axes or ("cpu", "cipher"))

    @property
    def exit_code(self) -> Exit:
        if any(each.get("status") == "failed" for each in (*(row.results for row in self.rows), *self.timings)):
            return Exit.FAILED
        return Exit.HOST_CANNOT if any(row.problem == "unsupported" for row in self.rows) else Exit.FINE


def read_run(path: Path) -> Run:
    with reading(path) as connection:
        facts = {key: json.loads(value) for key, value in connection.execute("SELECT key, value FROM run")}
        scenario = facts["scenario"]
        rows = [
            _row(dict(case), connection.execute(_SAMPLE_QUERY, (case["id"],)).fetchall(), scenario)
            for case in connection.execute("SELECT * FROM cases ORDER BY id").fetchall()
        ]
        timings = [json.loads(fields) for (fields,) in connection.execute("SELECT fields FROM timings ORDER BY id")]
        if not (facts["kind"] and scenario["name"]):
            raise ValueError("it has no name")
    return Run(path.parent if path.is_file() else path, facts, rows, timings)


def _row(case: dict[str, Any], samples: Sequence[sqlite3.Row], scenario: Mapping[str, Any]) -> Row:
    settings = {name: case[name] for name in SETTING_NAMES}
    settings |= {name: bool(settings[name]) for name in ("pinned", "fast_io") if settings[name] is not None}
    results: dict[str, Any] = {"samples": len(samples), "published_mbit_s": case["published_mbit_s"]}
    if case["problem"] or not samples:
        # A failed case shows no figure, even if earlier samples passed. They stay in the database.
        results["status"] = "failed" if case["problem"] == "failed" else "skipped"
        results["note"] = case["reason"] or "not measured: the run ended first. Finish it with --resume"
        return Row(case["id"], settings, results, case["problem"] or "unmeasured")

    results |= {name: _median(samples, name) for name in SUMMARISED}
    results |= {"status": "ok", "evidence": case["evidence"], "bond_method": samples[-1]["bond"]}
    results["slow_motion"] = round(max(sample["slow_motion"] for sample in samples))
    notes = [note for sample in samples for note in json.loads(sample["notes"])]
    if len(samples) < scenario["repeats"]:
        notes.append(f"{len(samples)} of {scenario['repeats']} samples")
    rate = None
    if rates := [sample["mbit_s"] for sample in samples if sample["mbit_s"] is not None]:
        results["bottleneck"] = statistics.mode(sorted((sample["bottleneck"] for sample in samples), key="host".__ne__))
        rate = median_estimate(rates, usual_spread(emulated=bool(case["evidence"]), bottleneck=results["bottleneck"]))
        if case["evidence"] and results["bottleneck"] != "link":
            rate = rate.widened(_CALIBRATION_ERROR)
        results["mbit_s"], (results["mbit_s_low"], results["mbit_s_high"]) = rate.value, rate.interval()
        results |= _hardware_range(results) | _shares(samples)
        if rate.value < (scenario.get("min_mbit_s") or 0):
            results["status"] = "failed"
            notes.insert(0, f"{rate.value:.1f} Mbit/s is below min_mbit_s, {scenario['min_mbit_s']:g}")
    elif results["idle_rtt_ms"]:
        answers_s = [1000 / sample["idle_rtt_ms"] for sample in samples]
        rate = median_estimate(answers_s, usual_spread(emulated=False, bottleneck=None))
    results["note"] = "; ".join(dict.fromkeys(filter(None, [*notes, case["evidence_note"]]))) or None
    return Row(case["id"], settings, results, speed=rate)


def _median(samples: Sequence[sqlite3.Row], name: str) -> float | None:
    values = [float(sample[name]) for sample in samples if sample[name] is not None]
    return statistics.median(values) if values else None


def _hardware_range(results: Mapping[str, Any]) -> dict[str, float]:
    if not results["evidence"]:
        return {}
    rate, (lower, higher) = results["mbit_s"], HARDWARE_RANGE[results["evidence"]]
    ceiling = max(rate, rate * 100 / results["link_percent"]) if results["link_percent"] else float("inf")
    cpu_bound = max(rate, results["profile_mbit_s"]) if results["bottleneck"] == "link" else rate
    return {
        "hardware_mbit_s_low": min(cpu_bound * lower, results["mbit_s_low"]),
        "hardware_mbit_s_high": max(min(cpu_bound * higher, ceiling), results["mbit_s_high"]),
    }


def _shares(samples: Sequence[sqlite3.Row]) -> dict[str, str]:
    totals = [
        sum(rates) for rates in zip(*(json.loads(sample["tunnel_mbit_s"] or "[]") for sample in samples), strict=True)
    ]
    return (
        {"tunnel_shares_percent": " ".join(f"{100 * total / sum(totals):.1f}" for total in totals)}
        if totals[1:]
        else {}
    )
