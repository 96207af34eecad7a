"""Measures bases and candidates in turns, until each verdict is clear or the budget is spent."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from weaklink import interruption
from weaklink.answers.gate import stored_base
from weaklink.answers.gate.agenda import Agenda, agenda_for
from weaklink.answers.gate.objections import lost_offload
from weaklink.answers.gate.sides import Entrant, Inputs, Matchup, Side, Terms
from weaklink.emulation.planning import can_pair
from weaklink.errors import InputError, some_of
from weaklink.measure.labs import Labs
from weaklink.measure.pairs import PairSampler
from weaklink.measure.sampler import open_samplers
from weaklink.results.facts import Facts
from weaklink.results.folder import GATES_BASE, GATES_FURTHER_RUNS
from weaklink.results.likeness import differences, is_same_build
from weaklink.results.result import Result
from weaklink.results.run import Run
from weaklink.results.sample import Outcome
from weaklink.results.verdict import FAILED, CaseVerdict, GateResult, GateRule
from weaklink.sampling.recording import Recording, RunOptions, open_run
from weaklink.sampling.rounds import Subject, in_words, prepare, sample_in_rounds
from weaklink.scenario.load import Scenario
from weaklink.streams import say
from weaklink.workflows.gate.runs import SEVERAL_FILES, open_runs

Recordings = Mapping[Side, Recording]


def gate(
    inputs: Inputs, base_build: str | None, options: RunOptions, labs: Labs, terms: Terms
) -> tuple[GateResult, Path]:
    _check_comparable(inputs, base_build, terms)
    agenda = agenda_for(inputs, terms, builds_differ=bool(base_build or options.build))
    lone = inputs.files[0].candidate if len(inputs.files) == 1 else None
    if not (matchups := agenda.matchups):
        with open_run(lone.scenario if lone else Scenario(SEVERAL_FILES, []), options, None, cases={}) as recording:
            return _concluded(recording, _result(agenda, {}, inputs, terms))
    with interruption.deferred(), ExitStack() as stack:
        bases = [each.base for each in matchups if isinstance(each.base, Entrant)]
        if bases:  # what is wrong with it must show before any folder is made
            labs.build(base_build)
        candidates, name = [each.candidate for each in matchups], "" if lone else SEVERAL_FILES
        new = open_runs(stack, candidates, options, labs, further=GATES_FURTHER_RUNS, name=name)
        first = new[candidates[0].side]
        of_base = replace(options, out=first.store.folder / GATES_BASE, build=base_build)
        old = open_runs(stack, bases, of_base, labs, further=GATES_BASE, name=name)
        verdicts = _Contest(matchups, new, old, terms).decide(labs, options.jobs, base_build)
        stored = [file.base.facts for file in inputs.files if isinstance(file.base, Run)]
        compared = [
            (old[each.base.side], new[each.candidate.side]) for each in matchups if isinstance(each.base, Entrant)
        ]
        pairs = {(id(before), id(after)): (before.facts, after.facts) for before, after in compared}
        for before, after in [*pairs.values(), *((each, first.facts) for each in stored)]:
            _add_differences(agenda, before, after, terms)
        return _concluded(first, _result(agenda, verdicts, inputs, terms))


def _check_comparable(inputs: Inputs, base_build: str | None, terms: Terms) -> None:
    for file in inputs.files:
        if isinstance(file.base, Run):
            stored_base.check_usable(file.base, terms.metric, has_base_build=bool(base_build))
        if (
            terms.metric.is_of_a_call
            and file.candidate
            and not all(each.call for each in file.candidate.scenario.cases)
        ):
            raise InputError("--metric needs a load beside the call, so it cannot take traffic: ping. Leave one out.")


def _concluded(recording: Recording, result: GateResult) -> tuple[GateResult, Path]:
    recording.facts.gate = result
    recording.save_facts()
    return result, recording.store.folder


def _add_differences(agenda: Agenda, before: Facts, after: Facts, terms: Terms) -> None:
    """Adds what only the lab could tell of the two sides: their builds, tools and hosts."""
    for line in differences(before, after):
        agenda.warnings[line.removesuffix(".")] = []
    if is_same_build(before, after):
        return
    old, new = ((facts.build and facts.build.name) or "stock" for facts in (before, after))
    if (change := f"OpenVPN build: {old} → {new}") in agenda.changes:
        return
    agenda.changes[change], agenda.sources["OpenVPN build"] = [], "measured"
    if before.tools.has_offload and after.tools.has_offload is False:
        loss = lost_offload("its OpenVPN is built without it; `openvpn --version` no longer lists [DCO]")
        if loss.about in terms.accepted:
            agenda.warnings[f"Accepted: {loss.note}"] = []
        else:
            agenda.entries.append(loss)


def _result(agenda: Agenda, verdicts: Mapping[int, CaseVerdict], inputs: Inputs, terms: Terms) -> GateResult:
    """`verdicts` are those of the agenda's matchups, by id."""
    cases = [each if isinstance(each, CaseVerdict) else verdicts[id(each)] for each in agenda.entries]
    has_several = len({case.file for case in cases} - {""}) > 1

    def lines(found: Mapping[str, Sequence[str]]) -> Iterator[str]:
        for line, files in found.items():
            yield f"{line} (for {some_of(list(dict.fromkeys(files)))})" if files and has_several else line

    warnings = [*inputs.warnings, *(f"{line}." for line in lines(agenda.warnings))]
    changes, metric = list(lines(agenda.changes)), terms.metric.column
    return GateResult(
        terms.threshold_percent, cases, changes, warnings, agenda.sources, metric, inputs.commit, inputs.changed
    )


class _Contest:
    """The lab's part. Matchups with the same cases on both sides are measured once."""

    def __init__(self, matchups: Sequence[Matchup], new: Recordings, old: Recordings, terms: Terms) -> None:
        self._matchups, self._new, self._old, self._terms = matchups, new, old, terms
        alike: dict[Hashable, list[Matchup]] = {}
        for each in matchups:
            alike.setdefault(self._key(each), []).append(each)
        self._rules = {key: self._rule(first) for key, (first, *_) in alike.items()}
        has_several = len({each.file for each in matchups}) > 1
        self._subjects = {
            self._subject(group, self._rules[key], names_file=has_several): self._rules[key]
            for key, group in alike.items()
        }
        for rule in self._rules.values():
            rule.cases = sum(bool(first.base) for first, *_ in alike.values())

    def _key(self, matchup: Matchup) -> Hashable:
        candidate, base = matchup.candidate, matchup.base
        of_base = (id(self._old[base.side]), base.case) if isinstance(base, Entrant) else base and base.case
        return id(self._new[candidate.side]), candidate.case, of_base

    def _rule(self, matchup: Matchup) -> GateRule:
        terms, repeats = self._terms, matchup.candidate.side.scenario.repeats or 0
        rule = GateRule(terms.threshold_percent / 100, 1, repeats, terms.budget_seconds, terms.metric)
        if isinstance(base := matchup.base, Result):
            rule.stored, rule.stored_stalls = base.speed, base.stalls / base.samples
        return rule

    def _subject(self, alike: Sequence[Matchup], rule: GateRule, *, names_file: bool) -> Subject:
        first = alike[0]
        new, case, pair = self._new[first.candidate.side], first.candidate.case, None
        sides = [(new, case)]
        if isinstance(first.base, Entrant):
            old = self._old[first.base.side]
            sides.append((old, first.base.case))
            if can_pair(new.predict(case), old.predict(first.base.case)):
                pair = PairSampler(new.request(case), old.request(first.base.case))
        files = some_of(list(dict.fromkeys(each.file for each in alike)), 1)
        return Subject(f"{files}, {first.name}" if names_file else first.name, sides, rule, pair)

    def decide(self, labs: Labs, jobs: int | None, base_build: str | None) -> dict[int, CaseVerdict]:
        subjects = list(self._subjects)
        candidates = [recording.predict(case) for subject in subjects for recording, case in subject.sides[:1]]
        bases = [recording.predict(case) for subject in subjects for recording, case in subject.sides[1:]]
        with open_samplers(labs, candidates, jobs, base_build, bases) as samplers:
            sample_in_rounds(samplers, subjects, prepare(samplers, subjects), self._tell)
        return {id(each): self._verdict(each) for each in self._matchups}

    def _tell(self, subject: Subject, outcomes: Sequence[Outcome]) -> None:
        verdict = subject.finished == subject.started and self._subjects[subject].verdict
        rates = "; the base: ".join(map(in_words, outcomes))
        say(f"{subject.name}: {rates}{f' ({verdict})' if verdict else ''}")

    def _verdict(self, matchup: Matchup) -> CaseVerdict:
        rule, metric, base = self._rules[self._key(matchup)], self._terms.metric, matchup.base
        result = self._new[matchup.candidate.side].result(matchup.candidate.case)
        if result.status == "failed":  # also below min_mbit_s
            rule.close(FAILED, result.note or "")
        before = self._old[base.side].result(base.case) if isinstance(base, Entrant) else base
        verdict = rule.outcome(matchup.name, before.mbit_s if before else None, result.mbit_s)
        if metric.is_of_a_call:
            verdict = replace(
                verdict, base_value=metric.figure(before) if before else None, value=metric.figure(result)
            )
        return replace(verdict, file=matchup.file, note="; ".join(filter(None, (verdict.note, matchup.remark))))
