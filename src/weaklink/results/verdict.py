"""The gate's judgement of one case, and the forms in which a whole gate is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

from weaklink.errors import Exit, printable
from weaklink.results.statistics import Estimate
from weaklink.results.table import Table, number, percent_change

PASS, REGRESSION, INCONCLUSIVE = "pass", "regression", "inconclusive"
FAILED, UNSUPPORTED, SKIPPED = "failed", "unsupported", "skipped"
# The first of these that any case has is the gate's.
EXIT_CODES = {
    REGRESSION: Exit.FAILED,
    FAILED: Exit.FAILED,
    UNSUPPORTED: Exit.HOST_CANNOT,
    INCONCLUSIVE: Exit.INCONCLUSIVE,
    PASS: Exit.FINE,
}
_FALSE_ALARMS = 0.05


def judge(ratio: Estimate, threshold: float, cases: int, look: int) -> str:
    """`ratio` is the candidate's speed ÷ the base's, seen for the `look`th time.

    One regression fails a gate, so its chance of error is shared out over all cases and all looks
    (the shares 1/2, 1/6, 1/12, ... add up to 1). A gate passes only if every case does, which needs no sharing.
    """
    one_sided = _FALSE_ALARMS / cases / (look * (look + 1))
    if ratio.interval(1 - 2 * one_sided)[1] < 1 - threshold:
        return REGRESSION
    return PASS if ratio.interval()[0] > 1 - threshold else INCONCLUSIVE


@dataclass(frozen=True)
class CaseVerdict:
    case: str
    verdict: str
    note: str = ""
    pairs: int = 0
    base_mbit_s: float | None = None
    mbit_s: float | None = None
    ratio: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None

    @property
    def interval(self) -> str:
        return f"{percent_change(self.ratio_low)} to {percent_change(self.ratio_high)}" if self.ratio else ""

    @property
    def detail(self) -> str:
        change = f"{percent_change(self.ratio)} ({self.interval})" if self.ratio else ""
        return "; ".join(filter(None, (change, self.note)))


@dataclass(frozen=True)
class GateResult:
    threshold_percent: float
    cases: Sequence[CaseVerdict]
    changes: Sequence[str]
    warnings: Sequence[str]

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "GateResult":
        cases = [CaseVerdict(**case) for case in stored["cases"]]
        return cls(stored["threshold_percent"], cases, stored["changes"], stored["warnings"])

    @property
    def verdict(self) -> str:
        return next((name for name in EXIT_CODES if any(case.verdict == name for case in self.cases)), INCONCLUSIVE)

    @property
    def headline(self) -> str:
        count = f"{sum(case.verdict == self.verdict for case in self.cases)} of {len(self.cases)} cases"
        limit = f"{self.threshold_percent:g}%"
        if all(case.verdict == SKIPPED for case in self.cases):
            return "Inconclusive: no case could be compared."
        return {
            PASS: f"Pass: no case is slower by more than {limit}.",
            REGRESSION: f"Regression: slower by more than {limit} in {count}.",
            FAILED: f"Failure: {count} failed or went missing in the candidate.",
            UNSUPPORTED: f"Not judged: this host cannot run {count}.",
            INCONCLUSIVE: f"Inconclusive: a slowdown of {limit} is neither shown nor ruled out in {count}.",
        }[self.verdict]

    def table(self) -> Table:
        order = [*EXIT_CODES, SKIPPED]
        rows = [
            [
                *(case.case, case.verdict, number(case.base_mbit_s), number(case.mbit_s)),
                *(percent_change(case.ratio), case.interval, str(case.pairs or ""), case.note),
            ]
            for case in sorted(self.cases, key=lambda case: order.index(case.verdict))
        ]
        headers = ["case", "verdict", "base Mbit/s", "candidate Mbit/s", "change", "95% interval", "pairs", "note"]
        notes = [*(f"Under test: {change}" for change in self.changes), *(f"Warning: {line}" for line in self.warnings)]
        return Table(headers, rows, self.headline, notes).without_empty_columns()

    def junit(self) -> str:
        tags = {
            REGRESSION: "failure",
            FAILED: "failure",
            UNSUPPORTED: "error",
            INCONCLUSIVE: "skipped",
            SKIPPED: "skipped",
        }
        found = [tags.get(case.verdict) for case in self.cases]
        counts = {
            "tests": len(found),
            "failures": found.count("failure"),
            "errors": found.count("error"),
            "skipped": found.count("skipped"),
        }
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(
            root, "testsuite", {key: str(count) for key, count in counts.items()}, name="weaklink gate"
        )
        for case, tag in zip(self.cases, found, strict=True):
            element = ElementTree.SubElement(suite, "testcase", classname="weaklink.gate", name=printable(case.case))
            if tag:
                ElementTree.SubElement(element, tag, message=printable(f"{case.verdict}: {case.detail}"))
        ElementTree.indent(root)
        return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
