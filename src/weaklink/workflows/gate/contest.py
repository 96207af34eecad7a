"""Measures bases and candidates in turns, until each verdict is clear or the budget is spent."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from weaklink.answers.gate.sides import Entrant, Matchup, Side, Terms
from weaklink.emulation.planning import can_pair
from weaklink.errors import some_of
from weaklink.measure.labs import Labs
from weaklink.measure.pairs import PairSampler
from weaklink.measure.sampler import open_samplers
from weaklink.results.result import Result
from weaklink.results.sample import Outcome
from weaklink.results.verdict import FAILED, CaseVerdict, GateRule
from weaklink.sampling.recording import Recording
from weaklink.sampling.rounds import Subject, in_words, prepare, sample_in_rounds
from weaklink.streams import say

Recordings = Mapping[Side, Recording]


class Contest:
    """Matchups with the same cases on both sides are measured once."""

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
