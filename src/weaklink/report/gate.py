"""A gate's result, as a table and as JUnit XML."""

from xml.etree import ElementTree

from weaklink.errors import printable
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


def _change(case: CaseVerdict, metric: Metric) -> tuple[str, str]:
    ratio, low, high = map(metric.change, (case.ratio, case.ratio_low, case.ratio_high))
    return percent_change(ratio), change_span(low, high)


def _note(case: CaseVerdict) -> str:
    return f"{case.note}. To accept that, add {case.accepted_by}" if case.accepted_by else case.note


def detail(gate: GateResult, case: CaseVerdict) -> str:
    change = "{} ({})".format(*_change(case, parse_metric(gate.metric))) if case.ratio else ""
    return "; ".join(filter(None, (change, _note(case))))


def headline(gate: GateResult) -> str:
    deciding = [case for case in gate.cases if case.verdict == gate.verdict]
    measured = [case for case in gate.cases if case.about == "case"]
    if all(case.verdict == SKIPPED for case in gate.cases):
        return "Inconclusive: no case could be compared."
    if not (count := sum(case in measured for case in deciding)):
        if deciding and deciding[0].about == "offload":
            return "Regression: the candidate loses kernel offload (DCO), which can cost more than any cipher."
        return f"{gate.verdict.capitalize()}: {deciding[0].note}." if deciding else "Inconclusive."
    cases, limit, metric = (
        f"{count} of {len(measured)} cases",
        f"{gate.threshold_percent:g}%",
        parse_metric(gate.metric),
    )
    slower, slowdown = (f"worse in {metric.title}", "worsening") if metric.is_of_a_call else ("slower", "slowdown")
    return {
        PASS: f"Pass: no case is {slower} by more than {limit}.",
        REGRESSION: f"Regression: {slower} by more than {limit} in {cases}.",
        FAILED: f"Failure: {cases} failed or went missing in the candidate.",
        UNSUPPORTED: f"Not judged: this host cannot run {cases}.",
        INCONCLUSIVE: f"Inconclusive: a {slowdown} of {limit} is neither shown nor ruled out in {cases}.",
    }[gate.verdict]


def gate_table(gate: GateResult) -> Table:
    order, metric = [*EXIT_CODES, SKIPPED], parse_metric(gate.metric)
    rows = [
        [
            *(case.case, case.verdict, *map(number, (case.base_mbit_s, case.mbit_s, case.base_value, case.value))),
            *(*_change(case, metric), str(case.pairs or ""), _note(case)),
        ]
        for case in sorted(gate.cases, key=lambda case: order.index(case.verdict))
    ]
    headers = ["case", "verdict", "base Mbit/s", "candidate Mbit/s", f"base {metric.unit}", f"candidate {metric.unit}"]
    headers += [f"change in {metric.title}" if metric.is_of_a_call else "change", "95% interval", "pairs", "note"]
    notes = [*(f"Under test: {change}" for change in gate.changes), *sources_in_words(gate.sources)]
    notes += [f"Warning: {line}" for line in gate.warnings]
    return Table(headers, rows, headline(gate), notes).without_empty_columns()


def as_junit(gate: GateResult) -> str:
    found = [_JUNIT_TAGS.get(case.verdict) for case in gate.cases]
    counts = {"failures": found.count("failure"), "errors": found.count("error"), "skipped": found.count("skipped")}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        {key: str(count) for key, count in ({"tests": len(found)} | counts).items()},
        name="weaklink gate",
    )
    for case, tag in zip(gate.cases, found, strict=True):
        element = ElementTree.SubElement(suite, "testcase", classname="weaklink.gate", name=printable(case.case))
        if tag:
            ElementTree.SubElement(element, tag, message=printable(f"{case.verdict}: {detail(gate, case)}"))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
