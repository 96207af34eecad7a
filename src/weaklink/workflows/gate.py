"""Measures a base and a candidate in turns, until each case's verdict is clear or the budget is spent."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from weaklink import interruption
from weaklink.answers.objections import needs_no_lab, nothing_changed, objections
from weaklink.cpu.predict import Catalogue
from weaklink.emulation.planning import can_pair
from weaklink.errors import InputError
from weaklink.measure.labs import Labs
from weaklink.measure.pairs import PairSampler
from weaklink.measure.sampler import open_samplers
from weaklink.results.facts import Facts
from weaklink.results.folder import GATES_BASE
from weaklink.results.likeness import differences, is_same_build
from weaklink.results.metrics import THROUGHPUT, Metric
from weaklink.results.result import Result
from weaklink.results.run import Run
from weaklink.results.sample import Outcome
from weaklink.results.verdict import FAILED, SKIPPED, About, CaseVerdict, GateResult, GateRule
from weaklink.sampling.recording import Recording, RunOptions, open_run
from weaklink.sampling.rounds import Subject, in_words, prepare, sample_in_rounds
from weaklink.scenario.case import Case, label
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario
from weaklink.scenario.matching import match
from weaklink.streams import say


@dataclass(frozen=True)
class Terms:
    threshold_percent: float
    budget_seconds: float | None = None
    metric: Metric = THROUGHPUT
    accepted: Collection[About] = ()  # the objections that become warnings


def gate(
    base: Scenario | Run,
    base_build: str | None,
    candidate: Scenario,
    options: RunOptions,
    labs: Labs,
    terms: Terms,
) -> tuple[GateResult, Path]:
    metric = terms.metric
    _check_comparable(base, base_build, candidate, metric)
    if needs_no_lab(base, candidate) and not (base_build or options.build):
        return _without_a_lab(base, candidate, options, terms)
    with interruption.deferred(), ExitStack() as stack:
        if isinstance(base, Scenario):  # what is wrong with it must show before the candidate's folder is made
            Catalogue(base.cases, base.files)
            labs.build(base_build)
        new, old = stack.enter_context(open_run(candidate, options, labs)), None
        if isinstance(base, Scenario):
            old = stack.enter_context(
                open_run(base, replace(options, out=new.store.folder / GATES_BASE, build=base_build), labs)
            )
            before = old.run()
        else:
            before = base.by(metric)
        matching = match(
            [row.case for row in before.rows], candidate.cases, [*before.facts.scenario.listed, *candidate.listed]
        )
        axes = matching.axes or ["cpu", "cipher"]
        # What only the candidate has cannot be compared, but it has to work.
        pairs = [*((before.rows[i], j) for i, j in matching.pairs), *((None, j) for j in matching.only_second)]
        rules: dict[Subject, GateRule] = {}
        for row, j in pairs:
            rule = GateRule(terms.threshold_percent / 100, 1, candidate.repeats or 0, terms.budget_seconds, metric)
            rules[_subject(rule, new, candidate.cases[j], old, row, axes)] = rule
        _measure(rules, labs, options.jobs, base_build)

        before, cases = old.run() if old else before, []
        for (row, j), (subject, rule) in zip(pairs, rules.items(), strict=True):
            if (result := new.result(candidate.cases[j])).status == "failed":  # also below min_mbit_s
                rule.close(FAILED, result.note or "")
            base_result = old.result(row.case) if old and row else row
            verdict = rule.outcome(subject.name, base_result.mbit_s if base_result else None, result.mbit_s)
            if metric.is_of_a_call and base_result:
                verdict = replace(verdict, base_value=metric.figure(base_result), value=metric.figure(result))
            cases.append(verdict)
        lost = [row for row in (before.rows[i] for i in matching.only_first) if not why_impossible(row.case)]
        cases += [CaseVerdict(label(row.settings, axes), FAILED, "it is missing from the candidate") for row in lost]
        changes, sources = matching.changes_in_words(), dict(matching.sources)
        if not is_same_build(before.facts, new.facts):
            changes.append(f"OpenVPN build: {_build_name(before.facts)} → {_build_name(new.facts)}")
            sources["OpenVPN build"] = "measured"
        warnings = [*differences(before.facts, new.facts), *_warnings(base, candidate)]
        outcome = _with_objections(
            GateResult(terms.threshold_percent, cases, changes, warnings, sources), base, candidate, terms
        )
        new.facts.gate = outcome
        new.save_facts()
    return outcome, new.store.folder


def _check_comparable(base: Scenario | Run, base_build: str | None, candidate: Scenario, metric: Metric) -> None:
    if isinstance(base, Run) and (base_build or base.facts.kind == "crypto" or not base.rows):
        raise InputError(f"{base.folder} is a stored run: it must hold measured cases, and takes no base build.")
    if metric.is_of_a_call and not all(case.call for case in candidate.cases):
        raise InputError("--metric needs a load beside the call, so it cannot take traffic: ping. Leave one out.")
    if isinstance(base, Run) and metric.is_of_a_call and not any(row.scores for row in base.rows):
        raise InputError(f"{base.folder} measured no call. Store a run with `call: true`.")


def _without_a_lab(
    base: Scenario | Run, candidate: Scenario, options: RunOptions, terms: Terms
) -> tuple[GateResult, Path]:
    with open_run(candidate, options, None, cases={}) as recording:
        same = GateResult(terms.threshold_percent, [nothing_changed()], [], [])
        recording.facts.gate = outcome = _with_objections(same, base, candidate, terms)
        recording.save_facts()
    return outcome, recording.store.folder


def _with_objections(outcome: GateResult, base: Scenario | Run, candidate: Scenario, terms: Terms) -> GateResult:
    found = list(objections(base, candidate))
    standing = [each for each in found if each.about not in terms.accepted]
    cases = [case for case in outcome.cases if not (standing and case.about == "config")]
    accepted = [f"Accepted: {each.note}." for each in found if each.about in terms.accepted]
    return replace(
        outcome, cases=[*cases, *standing], warnings=[*outcome.warnings, *accepted], metric=terms.metric.column
    )


def _build_name(facts: Facts) -> str:
    return (facts.build and facts.build.name) or "stock"


def _subject(
    rule: GateRule, new: Recording, case: Case, old: Recording | None, base: Result | None, axes: Sequence[str]
) -> Subject:
    """Closes the rule at once where there is nothing to measure."""
    known = {name: value for name, value in case.settings().items() if value is not None}
    sides, pair = [(new, case)], None
    if base and (why_impossible(base.case) or not (old or base.speed)):
        base = None
    if reason := why_impossible(case):
        rule.close(FAILED if base else SKIPPED, reason)
    elif base and (case.traffic == "ping") != (base.case.traffic == "ping"):
        rule.close(FAILED, "a round trip cannot be compared with a rate")
    elif base and old:
        sides.append((old, base.case))
        if can_pair(new.predict(case), old.predict(base.case)):
            pair = PairSampler(new.request(case), old.request(base.case))
    elif base:
        rule.stored, rule.stored_stalls = base.speed, base.stalls / base.samples
    return Subject(label((base.settings if base else {}) | known, axes), sides, rule, pair)


def _measure(rules: dict[Subject, GateRule], labs: Labs, jobs: int | None, base_build: str | None) -> None:
    if not (subjects := [subject for subject, rule in rules.items() if not rule.verdict]):
        return
    compared = sum(bool(subject.sides[1:] or rules[subject].stored) for subject in subjects)
    for rule in rules.values():
        rule.cases = compared

    def tell(subject: Subject, outcomes: Sequence[Outcome]) -> None:
        verdict = subject.finished == subject.started and rules[subject].verdict
        rates = " against the base's ".join(map(in_words, outcomes))
        say(f"{subject.name}: {rates}{f' ({verdict})' if verdict else ''}")

    candidates = [recording.predict(case) for subject in subjects for recording, case in subject.sides[:1]]
    bases = [recording.predict(case) for subject in subjects for recording, case in subject.sides[1:]]
    with open_samplers(labs, candidates, jobs, base_build, bases) as samplers:
        sample_in_rounds(samplers, subjects, prepare(samplers, subjects), tell)


def _warnings(base: Scenario | Run, candidate: Scenario) -> Iterator[str]:
    if isinstance(base, Run) and any(not row.case.emulated for row in base.rows):
        yield "Figures for cpu: host move with the host's load, so a stored one is a weak base."
    if candidate.config and not (isinstance(base, Scenario) and base.config):
        yield "The base has no OpenVPN config, so changed directives cannot be listed."
