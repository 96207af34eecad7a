"""Measures a base and a candidate in turns, until each case's verdict is clear or the budget is spent."""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path

from weaklink import interruption
from weaklink.errors import InputError, SampleError, Unsupported
from weaklink.measure.session import Session, open_session
from weaklink.measure.worker import Worker
from weaklink.results.compare import differences
from weaklink.results.publish import publish
from weaklink.results.sample import Sample
from weaklink.results.statistics import Estimate, mean_estimate, usual_spread
from weaklink.results.store import check_unused, fresh_folder
from weaklink.results.summary import Row, Run, read_run
from weaklink.results.verdict import FAILED, INCONCLUSIVE, SKIPPED, UNSUPPORTED, CaseVerdict, GateResult, judge
from weaklink.scenario.case import label
from weaklink.scenario.config import untested_changes
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario
from weaklink.scenario.matching import match
from weaklink.workflows.pool import CaseProblem, calibrate, deal
from weaklink.workflows.progress import say
from weaklink.workflows.recording import Recorder, keeping
from weaklink.workflows.run import RunOptions, build_facts, new_store, shard_cases
from weaklink.workflows.subjects import Subjects

_FEWEST_PAIRS, _PAIRS_WITHOUT_BUDGET = 3, 25
Outcomes = dict[Recorder, list[Sample] | CaseProblem]


@dataclass(frozen=True)
class GateOptions:
    run: RunOptions
    base_build: str | None = None
    threshold_percent: float = 5
    budget_seconds: float | None = None


@dataclass
class _Trial:
    """One base case against one candidate case."""

    name: str
    case_ids: dict[Recorder, int]  # the candidate's first
    stored: Row | None
    verdict: str = INCONCLUSIVE
    note: str = ""
    is_open: bool = True
    started: int = 0
    starved: int = 0
    values: list[float] = field(default_factory=list)  # each pair's ratio; against a stored run, the speed
    ratio: Estimate | None = None

    def close(self, verdict: str, note: str = "") -> None:
        self.verdict, self.note, self.is_open = verdict, note, False


def gate(base: Scenario | Run, candidate: Scenario, options: GateOptions) -> tuple[GateResult, Path]:
    if isinstance(base, Run) and (options.base_build or base.facts["kind"] == "crypto" or not base.rows):
        raise InputError(f"{base.folder} is a stored run: it must hold measured cases, and takes no base build.")
    scenarios = [(Subjects(candidate), options.run.build)]
    scenarios += [(Subjects(base), options.base_build)] if isinstance(base, Scenario) else []
    if options.run.out:
        check_unused(options.run.out)
    backend = options.run.choose_backend()
    with interruption.deferred(), ExitStack() as stack:
        builds = [build_facts(backend, build) for _, build in scenarios]
        folder, sides = options.run.out or fresh_folder(f"gate-{candidate.name}"), []
        for (subjects, build), facts, place in zip(scenarios, builds, (folder, folder / "base"), strict=False):
            cases = shard_cases(subjects.scenario, (1, 1))
            store = stack.enter_context(new_store(place, subjects, cases, options.run, facts))
            sides.append(Recorder(store, subjects, cases, build))
        contest = _Contest(base, candidate, sides, options)
        with keeping(*(side.store for side in sides)):
            if subjects_used := [
                side.subject(case_id) for trial in contest.open() for side, case_id in trial.case_ids.items()
            ]:
                with open_session(backend, subjects_used, options.run.jobs, say) as session:
                    session.workers[0].start(side.build for side in sides)
                    for side in sides:
                        side.store.record(**session.describe(side.build))
                    calibrate(session, subjects_used)
                    contest.measure(session)
        base_run = base if isinstance(base, Run) else publish(folder / "base")
        result = contest.result(base_run, read_run(folder))
        sides[0].store.record(gate=asdict(result))
        publish(folder)
    return result, folder


class _Contest:
    def __init__(
        self, base: Scenario | Run, candidate: Scenario, sides: Sequence[Recorder], options: GateOptions
    ) -> None:
        self._options, self._base, self._candidate = options, base, candidate
        self._fewest_pairs = max(_FEWEST_PAIRS, candidate.repeats)
        if isinstance(base, Run):
            self._base_cases, listed = [row.case for row in base.rows], base.facts["scenario"]["listed"]
        else:
            self._base_cases, listed = list(base.cases), base.listed
        self._matching = match(self._base_cases, candidate.cases, [*listed, *candidate.listed])
        self._axes = self._matching.axes or ["cpu", "cipher"]
        self._trials = {pair: self._trial(*pair, sides) for pair in self._matching.pairs}
        # What only the candidate has cannot be compared, but it has to work.
        self._trials |= {(-1, j): self._trial(-1, j, sides[:1]) for j in self._matching.only_second}
        self._compared = sum(trial.is_open for (i, _), trial in self._trials.items() if i >= 0)

    def _trial(self, i: int, j: int, sides: Sequence[Recorder]) -> _Trial:
        case = self._candidate.cases[j]
        stored = self._base.rows[i] if isinstance(self._base, Run) and i >= 0 else None
        older = {
            name: value
            for name, value in self._base_cases[i].settings().items()
            if i >= 0 and case.settings()[name] is None
        }
        trial = _Trial(
            label(case.settings() | older, self._axes), dict(zip(sides, (j + 1, i + 1), strict=False)), stored
        )
        base_is_sound = (
            i >= 0 and not why_impossible(self._base_cases[i]) and (stored is None or stored.speed is not None)
        )
        if reason := why_impossible(case):
            trial.close(FAILED if base_is_sound else SKIPPED, reason)
        elif not base_is_sound:
            trial.case_ids, trial.stored = {sides[0]: j + 1}, None
            trial.note = "the base has no figure for it"
        elif (case.traffic == "ping") != (self._base_cases[i].traffic == "ping"):
            trial.close(FAILED, "a round trip cannot be compared with a rate")
        return trial

    def open(self) -> list[_Trial]:
        return [trial for trial in self._trials.values() if trial.is_open]

    def measure(self, session: Session) -> None:
        budget = self._options.budget_seconds
        deadline = time.monotonic() + (budget or float("inf"))

        def turns() -> Iterator[_Trial]:
            while trials := self.open():
                for trial in random.sample(trials, len(trials)):
                    spent = trial.started >= max(_PAIRS_WITHOUT_BUDGET, self._fewest_pairs) and not budget
                    if trial.is_open and (spent or time.monotonic() > deadline):
                        busy = f"; the host was too busy in {trial.starved} pairs" if trial.starved else ""
                        trial.close(INCONCLUSIVE, f"the budget ran out{busy}; raise --budget")
                    if trial.is_open:
                        trial.started += 1
                        yield trial

        def receive(trial: _Trial, outcomes: Outcomes | CaseProblem) -> None:
            assert isinstance(outcomes, dict)
            said = [side.keep(session, case_id, outcomes[side]) for side, case_id in trial.case_ids.items()]
            if trial.is_open:
                self._weigh(trial, [outcomes[side] for side in trial.case_ids])
            say(f"{trial.name}: {' against '.join(said)}{'' if trial.is_open else f' ({trial.verdict})'}")

        limited = all(
            side.subject(case_id).limited for trial in self.open() for side, case_id in trial.case_ids.items()
        )
        deal(session.workers if limited else session.workers[:1], turns(), _take_pair, receive)

    def _weigh(self, trial: _Trial, outcomes: Sequence[list[Sample] | CaseProblem]) -> None:
        if not isinstance(outcomes[0], list):
            trial.close(UNSUPPORTED if isinstance(outcomes[0], Unsupported) else FAILED, str(outcomes[0]))
            return
        if not isinstance(outcomes[-1], list):
            trial.close(INCONCLUSIVE, f"the base did not run: {outcomes[-1]}")
            return
        if len(outcomes) == 1 and not trial.stored:
            trial.close(SKIPPED, trial.note)
            return
        samples = [outcome[-1] for outcome in outcomes if isinstance(outcome, list)]
        emulated = [sample.figures.get("profile_mbit_s") is not None for sample in samples]
        if any(limited and sample.bottleneck == "host" for limited, sample in zip(emulated, samples, strict=True)):
            trial.starved += 1  # its pace tunnel was, so the pair says nothing of the change
            return
        spreads = [usual_spread(emulated=all(emulated), bottleneck=sample.bottleneck) for sample in samples]
        speeds = [sample.figures.get("mbit_s") or 1000 / (sample.figures["idle_rtt_ms"] or 1) for sample in samples]
        trial.values.append(speeds[0] / speeds[1] if speeds[1:] else speeds[0])
        own = mean_estimate(trial.values, sum(spread**2 for spread in spreads) ** 0.5)
        stored = trial.stored.speed if trial.stored else None
        trial.ratio = own / stored if stored else own
        if (look := len(trial.values) - self._fewest_pairs + 1) < 1:
            return
        verdict = judge(trial.ratio, self._options.threshold_percent / 100, self._compared, look)
        if verdict != INCONCLUSIVE:
            trial.close(verdict)
        elif stored and own.error < stored.error / 3:
            trial.close(INCONCLUSIVE, "the stored run is too uncertain; store one with more repeats")

    def result(self, base: Run, candidate: Run) -> GateResult:
        cases = []
        for (i, j), trial in self._trials.items():
            row, ratio = candidate.rows[j], trial.ratio
            if row["status"] == "failed":  # also below min_mbit_s
                trial.close(FAILED, row["note"])
            rates = base.rows[i]["mbit_s"] if i >= 0 else None, row["mbit_s"]
            change = (ratio.value, *ratio.interval()) if ratio else (None, None, None)
            cases.append(CaseVerdict(trial.name, trial.verdict, trial.note, len(trial.values), *rates, *change))
        for case in (self._base_cases[i] for i in self._matching.only_first):
            if not why_impossible(case):
                cases.append(
                    CaseVerdict(label(case.settings(), self._axes), FAILED, "it is missing from the candidate")
                )

        changes, warnings = self._matching.changes_in_words(), differences(base.facts, candidate.facts)
        old, new = base.facts["build"], candidate.facts["build"]
        if old["fingerprint"] != new["fingerprint"]:
            changes.append(f"OpenVPN build: {old['name'] or 'stock'} → {new['name'] or 'stock'}")
        if isinstance(self._base, Run) and any(not case.emulated for case in self._base_cases):
            warnings.append("Figures for cpu: host move with the host's load, so a stored one is a weak base.")
        old_config = self._base.config if isinstance(self._base, Scenario) else None
        if old_config and self._candidate.config and (names := untested_changes(old_config, self._candidate.config)):
            warnings.append(f"These directives changed, but could not be tested: {', '.join(names)}.")
        elif self._candidate.config and not old_config:
            warnings.append("The base has no OpenVPN config, so changed directives cannot be listed.")
        return GateResult(self._options.threshold_percent, cases, changes, warnings)


def _take_pair(worker: Worker, trial: _Trial) -> Outcomes:
    """In random order, so that neither side always inherits the other's wake."""
    outcomes: Outcomes = {}
    for side, case_id in random.sample(list(trial.case_ids.items()), len(trial.case_ids)):
        try:
            outcomes[side] = side.take(worker, case_id)
        except (SampleError, Unsupported) as problem:
            outcomes[side] = problem
    return outcomes
