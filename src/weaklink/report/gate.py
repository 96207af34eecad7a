"""A gate's result, as a table and as JUnit XML."""

from collections.abc import Sequence
from xml.etree import ElementTree

from weaklink.errors import printable, some_of
from weaklink.report.table import Table, change_span, number, percent_change, sources_in_words
from weaklink.results.metrics import Metric, parse_metric
from weaklink.results.verdict import (
    EXIT_CODES,
    FAILED,
    INCONCLUSIVE,
    PASS,
    REGRESSION,
    SKIPPED,
    UNSUPPORTED,
    CaseVerdict,
    GateResult,
)

_JUNIT_TAGS = {REGRESSION: "failure", FAILED: "failure", UNSUPPORTED: "error"}
_JUNIT_TAGS |= {INCONCLUSIVE: "skipped", SKIPPED: "skipped"}
_LONGEST_NOTE_IN_A_ROW = 70
_MOST_CHANGED_FILES = 10
_COMMIT_DIGITS = 10


def _change(case: CaseVerdict, metric: Metric) -> tuple[str, str]:
    ratio, low, high = map(metric.change, (case.ratio, case.ratio_low, case.ratio_high))
    return percent_change(ratio), change_span(low, high)


def _note(case: CaseVerdict) -> str:
    return f"{case.note}. To accept that, add {case.accepted_by}" if case.accepted_by else case.note


def detail(gate: GateResult, case: CaseVerdict) -> str:
    change = "{} ({})".format(*_change(case, parse_metric(gate.metric))) if case.ratio else ""
    return "; ".join(filter(None, (change, _note(case))))


def headline(gate: GateResult) -> str:
    at_fault = list(dict.fromkeys(case.file for case in gate.cases if case.verdict == gate.verdict and case.file))
    has_several = len({case.file for case in gate.cases} - {""}) > 1
    if gate.verdict == PASS or not (has_several and at_fault):
        return _finding(gate)
    return f"{_finding(gate)} {'Files' if at_fault[1:] else 'File'}: {some_of(at_fault)}."


def _finding(gate: GateResult) -> str:
    deciding = [case for case in gate.cases if case.verdict == gate.verdict]
    measured = [case for case in gate.cases if case.about == "case"]
    if not deciding:
        return "Inconclusive: no case could be compared."
    if not (count := sum(case.about == "case" for case in deciding)):
        return _finding_without_a_lab(gate.verdict, deciding)
    if gate.verdict == PASS and not any(case.pairs for case in measured):
        return "Pass: the cases run. No speed was compared, as there was no base to hold them against."
    cases, limit = f"{count} of {len(measured)} cases", f"{gate.threshold_percent:g}%"
    metric = parse_metric(gate.metric)
    slower, slowdown = (f"worse in {metric.title}", "worsening") if metric.is_of_a_call else ("slower", "slowdown")
    if gate.verdict == INCONCLUSIVE and any(
        0 < (case.ratio or 1) < 1 - gate.threshold_percent / 100 for case in deciding
    ):
        return f"Inconclusive: it looks {slower} by more than {limit}, but that is not yet proved, in {cases}."
    return {
        PASS: f"Pass: no case is {slower} by more than {limit}.",
        REGRESSION: f"Regression: {slower} by more than {limit} in {cases}.",
        FAILED: f"Failure: {cases} failed or went missing in the candidate.",
        UNSUPPORTED: f"Not judged: this host cannot run {cases}.",
        INCONCLUSIVE: f"Inconclusive: a {slowdown} of {limit} is neither shown nor ruled out in {cases}.",
    }[gate.verdict]


def _finding_without_a_lab(verdict: str, deciding: Sequence[CaseVerdict]) -> str:
    if verdict == PASS:
        return "Pass: nothing changed that the lab could show, so nothing was measured."
    if verdict == REGRESSION:
        return "Regression: the candidate loses kernel offload (DCO), which can cost more than any cipher."
    if len({case.note for case in deciding}) > 1:
        return f"{verdict.capitalize()}: see the notes below."
    return f"{verdict.capitalize()}: {deciding[0].note.split('. ')[0]}."


def gate_table(gate: GateResult) -> Table:
    order, metric = [*EXIT_CODES, SKIPPED], parse_metric(gate.metric)
    footnotes: dict[str, int] = {}
    rows = []
    # Within each verdict, the files of which there is least to say come last.
    for case in sorted(gate.cases, key=lambda case: (order.index(case.verdict), case.about == "config")):
        if len(note := _note(case)) > _LONGEST_NOTE_IN_A_ROW:
            note = f"[{footnotes.setdefault(note, len(footnotes) + 1)}]"
        figures = map(number, (case.base_mbit_s, case.mbit_s, case.base_value, case.value))
        rows.append([case.file, case.case, case.verdict, *figures, *_change(case, metric), str(case.pairs or ""), note])
    headers = ["file", "case", "verdict", "base Mbit/s", "candidate Mbit/s", f"base {metric.unit}"]
    headers += [f"candidate {metric.unit}", f"change in {metric.title}" if metric.is_of_a_call else "change"]
    headers += ["95% interval", "pairs", "note"]
    notes = [f"[{index}] {note}" for note, index in footnotes.items()]
    if gate.changed_files or (gate.base_commit and gate.verdict == PASS):
        changed = some_of(gate.changed_files, _MOST_CHANGED_FILES) or "none of the files that were read"
        notes.append(f"Changed since {gate.base_commit[:_COMMIT_DIGITS]}: {changed}.")
    notes += [*(f"Under test: {change}" for change in gate.changes), *sources_in_words(gate.sources)]
    if gate.assumptions:
        notes.append(f"Assumed: {some_of(gate.assumptions)}.")
    notes += [f"Warning: {line}" for line in gate.warnings]
    return Table(headers, rows, headline(gate), notes).without_empty_columns()


def as_junit(gate: GateResult) -> str:
    found = [_JUNIT_TAGS.get(case.verdict) for case in gate.cases]
    counts = {"failures": found.count("failure"), "errors": found.count("error"), "skipped": found.count("skipped")}
    has_several = bool(gate.base_commit) or len({case.file for case in gate.cases} - {""}) > 1
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        {key: str(count) for key, count in ({"tests": len(found)} | counts).items()},
        name="weaklink gate",
    )
    for case, tag in zip(gate.cases, found, strict=True):
        name = f"{case.file}: {case.case}" if has_several and case.file else case.case
        element = ElementTree.SubElement(suite, "testcase", classname="weaklink.gate", name=printable(name))
        if case.file:
            element.set("file", printable(case.file))
        if tag:
            ElementTree.SubElement(element, tag, message=printable(f"{case.verdict}: {detail(gate, case)}"))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
