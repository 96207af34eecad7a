"""Measures a config as it stands, then the changes worth trying, then the winners together."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from weaklink.errors import InputError, SampleError, Unsupported
from weaklink.results.answer import LIMITS
from weaklink.results.summary import Row, Run
from weaklink.results.table import number, percent_change, span
from weaklink.scenario.case import Case, label
from weaklink.scenario.changes import Change, changed, changes_worth_trying
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario
from weaklink.workflows.exploring import exploring
from weaklink.workflows.run import RunOptions
from weaklink.workflows.subjects import Subjects

SAMPLE_SECONDS = 1.5
_FIRST_SAMPLES, _MORE_SAMPLES = 2, 4
# Seconds into the run at which each step stops repeating, so that all is over in three minutes.
_TRYING_ENDS, _CONFIRMING_ENDS, _COMBINING_ENDS = 70, 125, 150
_SMALLEST_GAIN = 1.03
_CURES = {"cipher": "cipher", "auth": "cipher", "compression": "compression"}  # the kind of change, by weakness


def only_case(scenario: Scenario) -> Case:
    case = scenario.cases[0]
    if scenario.cases[1:] or case.traffic == "ping" or not case.tunnels:
        raise InputError("Advice is for the throughput of one set-up. Give one --cpu, and one value in each --set.")
    if reason := why_impossible(case):
        raise InputError(f"This set-up cannot run: {reason}.")
    return case


def advise(scenario: Scenario, options: RunOptions) -> Run:
    base = only_case(scenario)
    cpu = Subjects(scenario).cpus.get(base.cpu)
    changes = list(changes_worth_trying(base, scenario.config, cpu.cores if cpu else os.cpu_count() or 1))
    cases = [base, *(changed(base, [change]) for change in changes)]
    brief = replace(scenario, seconds=SAMPLE_SECONDS, repeats=1)
    with exploring(brief, cases, f"advise-{scenario.name}", options) as exploration:
        rows = exploration.measure(cases, _FIRST_SAMPLES, _TRYING_ENDS)
        if not rows[base].speed:
            error = Unsupported if rows[base].problem == "unsupported" else SampleError
            raise error(f"The config as it stands could not be measured: {rows[base]['note']}")
        hopeful = [case for case in cases if (gain := rows[case].speed_against(rows[base])) and gain.value > 1.01]
        rows = exploration.measure([base, *hopeful], _MORE_SAMPLES, _CONFIRMING_ENDS)

        tried = [_weighed([change], base, rows, len(changes)) for change in changes]
        chosen = list(_best_of_each_kind(changes, tried, rows[base]))
        one_tunnel = [change for change in chosen if change.kind != "tunnels"]
        sets = [each for each in ([one_tunnel, chosen] if one_tunnel != chosen else [chosen]) if each[1:]]
        rows = exploration.measure([changed(base, each) for each in sets], _MORE_SAMPLES, _COMBINING_ENDS)
        for change, entry in zip(changes, tried, strict=True):
            entry |= {"advised": change in chosen, "edits": list(change.edits)}
        advice = {
            "current": rows[base].columns(),
            "changes": sorted(tried, key=lambda entry: -(entry["ratio"] or 0)),
            "combined": [_weighed(each, base, rows, 1) for each in sets],
        }
        return exploration.conclude(advice=advice, findings=list(_in_words(rows[base], advice)))


def _weighed(changes: Sequence[Change], base: Case, rows: Mapping[Case, Row], tried: int) -> dict[str, Any]:
    row = rows[changed(base, changes)]
    gain = row.speed_against(rows[base])
    low, high = gain.interval() if gain else (None, None)
    return {
        "change": " + ".join(change.title for change in changes),
        "settings": {name: value for change in changes for name, value in change.settings.items()},
        **{name: row[name] for name in ("mbit_s", "bottleneck", "evidence", "note")},
        **{"ratio": gain and gain.value, "ratio_low": low, "ratio_high": high},
        # Of several tries, one may win by chance, so the interval is widened for their number.
        "beats_noise": bool(gain and gain.value >= _SMALLEST_GAIN and gain.interval(1 - 0.05 / tried)[0] > 1),
    }


def _best_of_each_kind(changes: Sequence[Change], tried: Sequence[Mapping[str, Any]], current: Row) -> Iterator[Change]:
    """What makes an unsafe config safe is advised even if it costs speed."""
    needed = {_CURES[setting] for setting in current.weaknesses}
    for kind in dict.fromkeys(change.kind for change in changes):
        worthy = [
            (entry["ratio"], change)
            for change, entry in zip(changes, tried, strict=True)
            if change.kind == kind and entry["ratio"] and (entry["beats_noise"] or kind in needed)
        ]
        if worthy:
            yield max(worthy, key=lambda pair: pair[0])[1]


def _in_words(current: Row, advice: Mapping[str, Any]) -> Iterator[str]:
    real = span(current["hardware_mbit_s_low"], current["hardware_mbit_s_high"])
    trust = f" ({current['evidence']}; expect {real} of a real box)" if real else ""
    settings = label(current.settings, ["cipher", "auth", "proto"])
    yield (
        f"As it stands ({settings}), it carries {number(current['mbit_s'])} "
        f"Mbit/s on {current['cpu']}{trust}. "
        f"The limit is {LIMITS[current['bottleneck']]}."
    )
    if current.weaknesses:
        yield f"It is unsafe: {'; '.join(current.weaknesses.values())}."
    advised = [entry for entry in advice["changes"] if entry["advised"]]
    for entry in sorted(advised, key=lambda entry: "tunnels" in entry["settings"]):  # that one takes real work
        yield f"{'Do this' if entry['beats_noise'] else 'For safety'}: {_outcome(entry)}"
        yield from (f"  {edit}" for edit in entry["edits"])
    if not advised:
        yield "No safe change beat the noise."
    yield from (f"Together: {_outcome(entry)}" for entry in advice["combined"])


def _outcome(entry: Mapping[str, Any]) -> str:
    if not entry["ratio"]:
        return f"{entry['change']} could not be measured: {entry['note']}"
    limit = "" if entry["bottleneck"] == "device" else f", limited by {LIMITS[entry['bottleneck']]}"
    return f"{entry['change']}: {percent_change(entry['ratio'])}, to {number(entry['mbit_s'])} Mbit/s{limit}."
