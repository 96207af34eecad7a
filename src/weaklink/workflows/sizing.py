"""Which CPUs reach a wanted rate, and with what settings?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from weaklink.errors import InputError
from weaklink.results.summary import Row, Run
from weaklink.results.table import number
from weaklink.scenario.algorithms import NONE
from weaklink.scenario.case import Case
from weaklink.scenario.changes import SAFE_CIPHERS
from weaklink.scenario.load import Scenario
from weaklink.scenario.settings import MAX_TUNNELS
from weaklink.workflows.advise import SAMPLE_SECONDS, only_case
from weaklink.workflows.exploring import exploring
from weaklink.workflows.run import RunOptions
from weaklink.workflows.subjects import Subjects

_SAMPLES = 3
_ONE_PROCESS_ENDS, _MORE_PROCESSES_END = 85, 145  # seconds into the run
_WANTED_HEADROOM = 1.2


def size_up(scenario: Scenario, need: float, clients: int | None, options: RunOptions) -> Run:
    """The scenario has a case for each CPU. Profiles pick the cipher to try; every figure is then measured."""
    subjects = Subjects(scenario)
    if len({case.cpu for case in scenario.cases}) < len(scenario.cases):
        raise InputError("--need chooses the settings itself. Give one value in each --set.")
    singles = [_one_process(only_case(replace(scenario, cases=[case])), clients, subjects) for case in scenario.cases]
    most = {case: min(cpu.cores, clients or MAX_TUNNELS) for case in singles if (cpu := subjects.cpus.get(case.cpu))}

    def spread(case: Case, rate: float) -> Case:
        return replace(
            case, layout="parallel", tunnels=min(most.get(case, 1), math.ceil(need * _WANTED_HEADROOM / rate))
        )

    largest = [spread(case, subjects.of(case).expected_bits_s() / 1e6 / 1.5) for case in most]
    brief = replace(scenario, seconds=SAMPLE_SECONDS, repeats=1)
    with exploring(brief, [*singles, *largest], "advise-need", options) as exploration:
        rows = exploration.measure(singles, _SAMPLES, _ONE_PROCESS_ENDS)
        several = {
            case: replace(wider, tunnels=min(wider.tunnels, limit.tunnels))
            for case, limit in zip(most, largest, strict=True)
            if (row := rows[case]).speed and row["mbit_s_low"] < need and row["bottleneck"] != "link"
            if (wider := spread(case, row["mbit_s"])).tunnels > 1 and limit.tunnels > 1
        }
        rows = exploration.measure(several.values(), _SAMPLES, _MORE_PROCESSES_END)
        best = [max(rows[case], rows[several.get(case, case)], key=lambda row: row["mbit_s"] or 0) for case in singles]
        entries = sorted((_entry(row, need, clients) for row in best), key=_order)
        advice = {"need_mbit_s": need, "clients": clients, "cpus": entries}
        return exploration.conclude(advice=advice, findings=list(_in_words(entries, need, clients)))


def _one_process(case: Case, clients: int | None, subjects: Subjects) -> Case:
    case = replace(case, keying="tls", compression=NONE, client_ciphers=None)
    case = replace(case, layout="server", tunnels=min(clients, MAX_TUNNELS)) if clients else case
    safe = (replace(case, cipher=cipher).normalised() for cipher in SAFE_CIPHERS)
    return max(safe, key=lambda each: subjects.of(each).expected_bits_s())


def _entry(row: Row, need: float, clients: int | None) -> dict[str, Any]:
    rate = row["mbit_s"]
    return {
        "reaches": bool(rate and row["mbit_s_low"] >= need),
        "headroom_percent": rate and 100 * (rate / need - 1),
        "processes": 1 if row["layout"] == "server" else row["tunnels"],
        "mbit_s_per_client": rate and clients and rate / clients,
        **row.columns(),
    }


def _order(entry: Mapping[str, Any]) -> tuple[bool, bool, float]:
    return not entry["reaches"], entry["reaches"] and entry["processes"] > 1, -(entry["mbit_s"] or 0)


def _in_words(entries: Sequence[Mapping[str, Any]], need: float, clients: int | None) -> Iterator[str]:
    wanted = f"{number(need)} Mbit/s" + (f" in all, over {clients} clients" if clients else "")
    reaching = [entry for entry in entries if entry["reaches"]]
    if not reaching:
        best = entries[0]
        yield f"No CPU tried reaches {wanted}." + (
            f" The nearest is {best['cpu']}, at {number(best['mbit_s'])}." if best["mbit_s"] else ""
        )
    if alone := [entry["cpu"] for entry in reaching if entry["processes"] == 1]:
        yield f"One OpenVPN process reaches {wanted} on: {', '.join(alone)}."
    if spread := [entry["cpu"] for entry in reaching if entry["processes"] > 1]:
        yield (
            f"Several processes together reach {wanted} on: {', '.join(spread)}. That needs clients or flows spread "
            "evenly over them; each process was measured with one client."
        )
    if reaching:
        sure = [entry["cpu"] for entry in reaching if (entry["hardware_mbit_s_low"] or 0) >= need]
        yield f"Even at the low end of the real box's range: {', '.join(sure) or 'none, so check on the box itself'}."
    if clients and clients > MAX_TUNNELS:
        yield f"The server was measured with {MAX_TUNNELS} clients, the most that a lab takes."
