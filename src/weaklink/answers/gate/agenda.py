"""A gate's agenda: the verdicts that need no lab, and the matchups that do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from weaklink.answers.gate.objections import THE_CONFIG
from weaklink.answers.gate.sides import Entrant, Matchup, Terms
from weaklink.results.result import Result
from weaklink.results.verdict import FAILED, INCONCLUSIVE, PASS, SKIPPED, CaseVerdict
from weaklink.scenario.case import Case, label
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.matching import Matching, match

_USUAL_AXES = ("cpu", "cipher")


@dataclass
class Agenda:
    terms: Terms
    builds_differ: bool
    entries: list[Matchup | CaseVerdict] = field(default_factory=list)  # in the order of the files
    changes: dict[str, list[str]] = field(default_factory=dict)  # each, with the files that have it
    warnings: dict[str, list[str]] = field(default_factory=dict)  # likewise
    sources: dict[str, str] = field(default_factory=dict)  # of each changed setting
    assumptions: dict[str, None] = field(default_factory=dict)  # in their order, each once
    spoken_for: set[tuple[str, str]] = field(default_factory=set)  # each file and instance that has an entry

    @property
    def matchups(self) -> list[Matchup]:
        return [each for each in self.entries if isinstance(each, Matchup)]


@dataclass(frozen=True)
class Heading:
    """Adds to an agenda under the name of one file, and of one instance in it. With no file, it is for all."""

    agenda: Agenda
    file: str = ""
    remark: str = ""  # goes with each of its verdicts
    instance: str = ""

    def settle(self, verdict: CaseVerdict) -> None:
        case, note = self._within(verdict.case), self._with_remark(verdict.note)
        self._add(replace(verdict, file=self.file, case=case, note=note))

    def pass_if_silent(self) -> None:
        if (self.file, self.instance) not in self.agenda.spoken_for:
            self.settle(CaseVerdict(THE_CONFIG, PASS, "no change to test", about="file" if self.remark else "config"))

    def removed(self) -> None:
        self.settle(CaseVerdict(THE_CONFIG, PASS, "removed", about="file"))

    def missing(self, cases: Iterable[Case], axes: Sequence[str]) -> None:
        for case in (case for case in cases if not why_impossible(case)):
            self.settle(CaseVerdict(case_name(case, axes), FAILED, "it is missing from the candidate"))

    def object(self, found: Iterable[CaseVerdict]) -> bool:
        """Returns whether any stands. The others have been accepted, and become warnings."""
        stands = False
        for each in found:
            if each.about in self.agenda.terms.accepted:
                self.warn(f"Accepted: {each.note}")
            else:
                self.settle(each)
                stands = True
        return stands

    def warn(self, warning: str) -> None:
        self.agenda.warnings.setdefault(warning, []).append(self.file)

    def under_test(self, change: str) -> None:
        self.agenda.changes.setdefault(change, []).append(self.file)

    def matched(self, before: Sequence[Case], after: Sequence[Case], listed: Sequence[str]) -> Matching:
        """Returns which case stands for which, and notes what differs between them."""
        matching = match(before, after, listed)
        for change in matching.changes_in_words():
            self.under_test(change)
        self.agenda.sources |= matching.sources
        return matching

    def must_run(self, name: str, candidate: Entrant, among: Sequence[Case], why: str) -> None:
        """`why` is the reason that it has no base, and `among` are all the candidate's cases."""
        if reason := why_impossible(candidate.case):
            self.settle(CaseVerdict(name, FAILED if all(map(why_impossible, among)) else SKIPPED, reason))
        else:
            self._for_the_lab(name, candidate, None, f"{why}, so it only had to run")

    def must_keep_up(
        self, name: str, candidate: Entrant, base: Entrant | Result, among: Sequence[Case], remark: str = ""
    ) -> None:
        reason, base_reason = why_impossible(candidate.case), why_impossible(base.case)
        if reason and base_reason:
            self.settle(CaseVerdict(name, INCONCLUSIVE if all(map(why_impossible, among)) else SKIPPED, reason))
        elif reason:
            self.settle(CaseVerdict(name, FAILED, reason))
        elif base_reason:
            self.must_run(name, candidate, among, "the base could not run")
        elif (candidate.case.traffic == "ping") != (base.case.traffic == "ping"):
            self.settle(CaseVerdict(name, FAILED, "a round trip cannot be compared with a rate"))
        else:
            self._for_the_lab(name, candidate, base, remark)

    def _for_the_lab(self, name: str, candidate: Entrant, base: Entrant | Result | None, remark: str) -> None:
        self._add(Matchup(self.file, self._within(name), candidate, base, self._with_remark(remark)))

    def _add(self, entry: Matchup | CaseVerdict) -> None:
        self.agenda.entries.append(entry)
        self.agenda.spoken_for.add((self.file, self.instance))

    def _with_remark(self, note: str) -> str:
        return "; ".join(filter(None, (self.remark, note)))

    def _within(self, name: str) -> str:
        if not self.instance:
            return name
        return f"instance {self.instance}" if name == THE_CONFIG else f"instance {self.instance}: {name}"


def case_name(case: Case, axes: Sequence[str], base: Case | None = None) -> str:
    known = {name: value for name, value in case.settings().items() if value is not None}
    return label((base.settings() if base else {}) | known, axes or _USUAL_AXES)
