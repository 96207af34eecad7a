"""The gate's decision."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from weaklink.errors import DoesNotWork, Exit, Unsupported, Withheld
from weaklink.results.metrics import THROUGHPUT, Metric
from weaklink.results.sample import Outcome
from weaklink.results.sequential import evidence_above, evidence_below, evidence_of_more
from weaklink.results.statistics import Estimate, mean_estimate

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
# One regression fails a gate, so that chance is shared out over its cases. It passes only if every case does.
_WRONG_VERDICTS = 0.05
# What a verdict is on. An option can accept those on a config's lines and on offload, and none on a whole file.
About = Literal["case", "config", "offload", "file"]
_FEWEST_PAIRS, PAIRS_WITHOUT_BUDGET = 3, 80
_TURNS_TO_BE_BROKEN = 2  # in which the base never works, and the candidate always does
_PAIRS_FOR_EACH_STALL = 20  # before a pass; a stall that is so rare costs about the usual threshold


@dataclass
class GateRule:
    """One candidate case against its base, weighed pair by pair. It is the gate's stop rule."""

    threshold: float
    cases: int = 1  # that the whole gate compares
    repeats: int = 0
    budget_seconds: float | None = None
    metric: Metric = THROUGHPUT
    stored: Estimate | None = None  # the base's speed, where only the candidate is measured
    stored_stalls: float = 0  # for each of its samples
    verdict: str | None = None
    note: str = ""
    left_out: int = 0  # pairs
    lone_turns: int = 0  # in which the candidate ran, with no base
    broken_turns: int = 0  # in which it ran, and the base did not work
    stalls: list[int] = field(default_factory=lambda: [0, 0])  # the candidate's, and the base's
    values: list[float] = field(default_factory=list)  # each pair's ratio; against a stored run, the speed

    def close(self, verdict: str, note: str = "") -> None:
        self.verdict, self.note = verdict, note

    def wants_more(self, started: int, seconds: float) -> bool:
        if self.budget_seconds:
            return not self.verdict and seconds <= self.budget_seconds
        return not self.verdict and started < max(PAIRS_WITHOUT_BUDGET, self.repeats)

    def weigh(self, outcomes: Sequence[Outcome]) -> None:
        """The candidate's comes first. With no base at all, the case only has to run."""
        candidate, *base = outcomes
        # A pair that stalls ends late, so other jobs' clean pairs may have passed the case before it.
        if self.verdict == PASS and any(sample.stalled for sample in candidate.samples):
            self.verdict = None
        if self.verdict:  # another job's pair settled it
            return
        for side, outcome in enumerate(outcomes):
            self.stalls[side] += sum(sample.stalled for sample in outcome.samples)
        if withheld := next((each.problem for each in outcomes if isinstance(each.problem, Withheld)), None):
            self._leave_out(UNSUPPORTED, str(withheld))
        elif candidate.problem:
            self.close(UNSUPPORTED if isinstance(candidate.problem, Unsupported) else FAILED, str(candidate.problem))
        elif base and isinstance(base[0].problem, DoesNotWork) and not self.values:
            self._count_broken(str(base[0].problem))
        elif base and (base[0].problem or (self.broken_turns and not self._is_unanswered(base[0]))):
            self.close(INCONCLUSIVE, f"the base did not run: {base[0].problem or 'it fails now and then'}")
        elif not (base or self.stored):
            self.lone_turns += 1
            if self.lone_turns >= max(_FEWEST_PAIRS, self.repeats):
                self.close(PASS)
        elif self._is_unanswered(candidate):
            is_shared = base and self._is_unanswered(base[0])
            self._leave_out(INCONCLUSIVE if is_shared else REGRESSION, "its call gets no answers under load")
        elif base and self._is_unanswered(base[0]) and not self.values:
            self._count_broken("its call got no answers under load")
        elif blank := next((each.last for each in outcomes if not self.metric.score(each.last)), None):
            self._leave_out(INCONCLUSIVE, "; ".join(blank.notes))
        else:
            ours, theirs, *_ = (*(self.metric.score(each.last) for each in outcomes), 1)
            assert ours and theirs
            self.values.append(ours / theirs)
            if len(self.values) >= max(_FEWEST_PAIRS, self.repeats):
                self._judge()

    def _is_unanswered(self, outcome: Outcome) -> bool:
        return self.metric.is_of_a_call and outcome.last.call_loss_percent == 100

    def _count_broken(self, reason: str) -> None:
        self.broken_turns += 1
        if self.broken_turns >= _TURNS_TO_BE_BROKEN:
            self.close(PASS, f"it works, and the base did not: {reason.removeprefix('broken: ').split('. ')[0]}")

    def _leave_out(self, verdict: str, reason: str) -> None:
        """A pair without a figure says nothing of the change. If most are so, none of them is trusted."""
        self.left_out += 1
        if self.left_out > len(self.values) + 1:
            self.close(verdict, reason)

    def _judge(self) -> None:
        pairs, (stalls, base_stalls) = len(self.values), self.stalls
        base_stalls += math.ceil(self.stored_stalls * pairs)
        # Half of the chance of error goes to a stored base's interval.
        error = _WRONG_VERDICTS / (2 if self.stored else 1)
        slowest, fastest = self.stored.interval(1 - 2 * error) if self.stored else (1, 1)
        surely_slower, surely_fine = slowest * (1 - self.threshold), fastest * (1 - self.threshold)
        if evidence_below(self.values, surely_slower) >= self.cases / error:
            self.close(REGRESSION)
        elif evidence_of_more(stalls, base_stalls) >= self.cases / error:
            self.close(REGRESSION, "it freezes now and then")
        elif evidence_above(self.values, surely_fine) >= 1 / error:
            if (stalls - base_stalls) * _PAIRS_FOR_EACH_STALL <= pairs:
                self.close(PASS)
        elif surely_slower < (own := mean_estimate(self.values).interval())[0] and own[1] < surely_fine:
            self.close(INCONCLUSIVE, "the stored run is too uncertain; store one with more repeats")

    def _why_undecided(self) -> str:
        if not self.budget_seconds:
            return f"the budget ran out at {PAIRS_WITHOUT_BUDGET} pairs, too near the threshold; give a long --budget"
        return "the budget ran out; raise --budget"

    def outcome(self, name: str, base_mbit_s: float | None, mbit_s: float | None) -> "CaseVerdict":
        if self.lone_turns and not self.verdict:  # more turns would only have sharpened its figure
            self.close(PASS)
        notes = [self.note] if self.verdict else [self._why_undecided()]
        if self.left_out and not self.verdict:
            notes.append(f"{self.left_out} pairs gave no figure")
        notes += ["stalled samples: {} of the candidate, {} of the base".format(*self.stalls)] * any(self.stalls)
        verdict = CaseVerdict(name, self.verdict or INCONCLUSIVE, "; ".join(filter(None, notes)), len(self.values))
        verdict = replace(
            verdict, base_mbit_s=base_mbit_s, mbit_s=mbit_s, stalls=self.stalls[0], base_stalls=self.stalls[1]
        )
        if len(self.values) < 2:
            return verdict
        ratio = mean_estimate(self.values) / self.stored if self.stored else mean_estimate(self.values)
        return replace(verdict, ratio=ratio.value, ratio_low=ratio.interval()[0], ratio_high=ratio.interval()[1])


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
    stalls: int = 0
    base_stalls: int = 0
    base_value: float | None = None  # of a metric other than throughput
    value: float | None = None
    about: About = "case"
    accepted_by: str | None = None  # the option that would make a warning of it
    file: str = ""


@dataclass(frozen=True)
class GateResult:
    threshold_percent: float
    cases: Sequence[CaseVerdict]
    changes: Sequence[str]
    warnings: Sequence[str]
    sources: Mapping[str, str] = field(default_factory=dict)  # of each changed setting: modelled or measured
    metric: str = THROUGHPUT.column
    base_commit: str = ""
    changed_files: Sequence[str] = ()  # since that commit, of all that were read
    assumptions: Sequence[str] = ()

    @property
    def verdict(self) -> str:
        return next((name for name in EXIT_CODES if any(case.verdict == name for case in self.cases)), INCONCLUSIVE)
