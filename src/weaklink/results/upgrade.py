"""All that is known of older runs. Everything else sees only today's format."""

import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from weaklink.errors import InputError
from weaklink.files import without_home, without_homes
from weaklink.results.likeness import settings_fingerprint
from weaklink.results.sample import FIGURE_COLUMNS
from weaklink.results.tables import FORMAT_VERSION, SCHEMA, TABLES, as_column, columns_of, insert, rows_of, version_of
from weaklink.scenario.case import BUILT_IN_PAYLOADS, HOST, SAME, SETTINGS, Case
from weaklink.scenario.cpu_names import catalogue_name
from weaklink.scenario.load import expanded_scenario
from weaklink.scenario.overrides import Overrides

Row = dict[str, Any]
Tables = dict[str, Iterable[Row]]
# Format 1 kept no fingerprint of the model. These are those of its two releases.
_MODEL_OF_D5555F0 = "eight profiles"
_MODEL_OF_FB53834 = "dfba02ab6f272c04"
_NOT_CASES = {"the config": "config", "kernel offload": "offload"}  # among a gate's cases in format 1


def upgraded(stored: sqlite3.Connection) -> sqlite3.Connection:
    """Returns a run in today's format: itself, or a copy in memory. Its file is left alone.

    A setting or a figure that came later needs no new format: it reads as its default, or as empty.
    """
    has_all = {*SETTINGS} <= {*columns_of(stored, "cases")} and {*FIGURE_COLUMNS} <= {*columns_of(stored, "samples")}
    if has_all and version_of(stored) == FORMAT_VERSION:
        return stored
    tables: Tables = {table: rows_of(stored, table) for table in TABLES}
    if version_of(stored) < 2:
        tables = _from_format_1(tables)
    tables["cases"] = (row | Case.from_settings(row).settings() for row in tables["cases"])
    copy = sqlite3.connect(":memory:")
    copy.executescript(SCHEMA)
    with copy:
        for table, rows in tables.items():
            insert(copy, table, rows)
    return copy


def _from_format_1(tables: Tables) -> Tables:
    cases = [without_homes(row) for row in tables["cases"]]
    for row in cases:
        if row["problem"] == "failed" and row["reason"].startswith("broken"):
            row["problem"] = "broken"
    facts = without_homes({row["key"]: json.loads(row["value"]) for row in tables["run"]})
    _facts_from_format_1(facts, {row["id"]: Case.from_settings(row) for row in cases})
    return {
        "run": [{"key": key, "value": as_column(value)} for key, value in facts.items()],
        "cases": cases,
        "samples": map(_sample_from_format_1, tables["samples"]),
        "timings": (row | {"fields": without_home(row["fields"])} for row in tables["timings"]),
    }


def _sample_from_format_1(row: Row) -> Row:
    details = json.loads(row["details"])
    details["twin"] = details.pop("pace", None)
    without_hosts_name = re.sub(r'"system_info":"(?:[^"\\]|\\.)*",', "", row["iperf3"])
    return row | {"details": as_column(details), "iperf3": without_hosts_name}


def _facts_from_format_1(facts: Row, cases: Mapping[int, Case]) -> None:
    facts["format_version"] = 2
    facts["constants"] = _MODEL_OF_FB53834 if "cpu_titles" in facts else _MODEL_OF_D5555F0
    for each in (facts, *facts.get("merged", ())):
        each["build"] = each.get("build") or None
        if host := each.get("host"):
            host["over_ssh"] = bool(host.pop("box", None))
    scenario = facts["scenario"]
    scenario |= dict.fromkeys(scenario.pop("left_open", ()))
    if every_case := _cases_of_all_shards(facts, cases):
        options = [scenario.get(name) for name in ("seconds", "repeats", "precision", "min_mbit_s")]
        scenario["fingerprint"] = settings_fingerprint(every_case, options, {})
    else:
        scenario["fingerprint_is_old"] = True
    for case in facts.get("gate", {}).get("cases", ()):
        case["about"] = _NOT_CASES.get(case["case"], "case")
        case["note"], _, flag = case["note"].partition(". To accept that, add ")
        case["accepted_by"] = flag or None
    if "cpus" in (advice := facts.get("advice", {})) and "several_processes" not in advice:
        _buyers_advice_from_d5555f0(advice)
    for box in (*advice.get("cpus", ()), *advice.get("several_processes", ())):
        box["found_in"] = "".join(re.findall(r"\((.*?)[;)]", box.get("description", ""))[:1])


def _cases_of_all_shards(facts: Row, own: Mapping[int, Case]) -> Sequence[Case]:
    """Returns nothing where they rest on a payload or a config, whose contents the run did not keep."""
    cases: Sequence[Case] = list(own.values())
    if facts.get("shard", [1, 1]) != [1, 1]:
        scenario, resolve = facts["scenario"], _resolver(facts["profiles"])
        try:
            cases = expanded_scenario(
                scenario["text"], Path(), Overrides(scenario["overrides"]), resolve, resolve
            ).cases
        except InputError:
            return ()
    is_same = all(case_id <= len(cases) and cases[case_id - 1] == case for case_id, case in own.items())
    return cases if is_same and all(case.payload in BUILT_IN_PAYLOADS for case in cases) else ()


def _resolver(profiles: Mapping[str, str]) -> Callable[[str, Any], Any]:
    """Names CPUs as the run did, and opens no file."""

    def resolve(name: str, value: Any) -> Any:
        if name == "config":
            raise ValueError("was not kept")
        if name not in ("cpu", "peer_cpu"):
            return value.lower() if name == "payload" else value
        if value.lower() in (HOST, SAME):
            return value.lower()
        return f"{value}.yaml" if f"{value}.yaml" in profiles else catalogue_name(value) or value

    return resolve


def _buyers_advice_from_d5555f0(advice: Row) -> None:
    boxes, need = advice["cpus"], advice["need_mbit_s"]
    for box in boxes:
        is_sure = (box["hardware_mbit_s_low"] or box["mbit_s_low"] or 0) >= need
        verdict = ("surely" if is_sure else "probably") if box["reaches"] else "no"
        box |= {"verdict": verdict, "title": box["cpu"], "measured": True, "need_mbit_s": need}
    advice["cpus"] = [box for box in boxes if box["processes"] == 1]
    advice["several_processes"] = [box for box in boxes if box["processes"] > 1]
