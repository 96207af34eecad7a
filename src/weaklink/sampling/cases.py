"""Samples the cases of one run, each by its own stop rule, and shows how far that has come."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from weaklink.measure.labs import Labs
from weaklink.measure.sampler import Sampler, open_samplers
from weaklink.progress import Work, progress, time_range
from weaklink.results.run import Run
from weaklink.results.sample import Outcome
from weaklink.sampling.forecast import forecast, step_seconds
from weaklink.sampling.recording import Recording, RunOptions, open_run
from weaklink.sampling.rounds import Subject, in_words, prepare, sample_in_rounds
from weaklink.sampling.stop_rule import RepeatRule, fewest_samples, rule_for
from weaklink.scenario.case import Case, label, varying
from weaklink.scenario.load import Scenario
from weaklink.streams import say


def sample_scenario(scenario: Scenario, options: RunOptions, labs: Labs) -> Run:
    with open_run(scenario, options, labs) as recording:
        rules = {case: _rule(recording, case) for case, record in recording.records.items() if not record.problem}
        if unfinished := {case: rule for case, rule in rules.items() if rule.wants_more(0, 0)}:
            with open_samplers(labs, list(map(recording.predict, unfinished)), options.jobs) as samplers:
                _announce(recording, unfinished, len(samplers))
                take_samples(recording, samplers, unfinished)
    return recording.run()


def _rule(recording: Recording, case: Case) -> RepeatRule:
    fewest = fewest_samples(recording.scenario, recording.predict(case), recording.options.build)
    rule = rule_for(recording.scenario, fewest, len(recording.records[case].samples), partial(recording.speed, case))
    rule.budget_seconds = recording.options.budget_seconds
    return rule


def _announce(recording: Recording, rules: Mapping[Case, RepeatRule], jobs: int) -> None:
    options = recording.options
    work = [
        Work.of(*rule.samples_left(0), step_seconds(recording.request(case), options.jobs, jobs))
        for case, rule in rules.items()
    ]
    expected = forecast(work, Work(), options.budget_seconds)
    at_once = f", {jobs} at a time" if jobs > 1 else ""
    say(
        f"Starting the lab for {len(rules):,} case{'s' * (len(rules) > 1)}{at_once}. "
        f"Measuring takes {time_range(expected.seconds, expected.most_seconds)}, as the host is quiet or busy."
    )


def take_samples(
    recording: Recording,
    samplers: Sequence[Sampler],
    wanted: Mapping[Case, int | RepeatRule],
    until: float = math.inf,
    title: str = "Sample",
) -> None:
    """Takes so many more of each case. Past `until`, on the labs' clock, a case gets only its first."""
    for case in wanted:
        recording.add(case)
    axes = varying(case.settings() for case in recording.records) or ["cpu", "cipher"]
    rules = {
        Subject(label(case.settings(), axes), [(recording, case)], rule): rule
        for case, given in wanted.items()
        if not recording.records[case].problem
        for rule in [given if isinstance(given, RepeatRule) else RepeatRule(given)]
    }
    if not rules:
        return
    labs, budget_seconds = samplers[0].labs, recording.options.budget_seconds
    calibration = prepare(samplers, list(rules), calibrate=math.isinf(budget_seconds))  # a budget covers that too
    for rule in rules.values():
        rule.repeating_seconds = until - labs.now()
    left = _WorkLeft(rules, len(samplers))

    def tell(subject: Subject, outcomes: Sequence[Outcome]) -> None:
        left.count_sample(subject)
        shown.advance(f"{subject.name}: {in_words(outcomes[0])}", left.total, left.step_seconds[subject])

    with progress(title, left.total, labs.now, budget_seconds) as shown:
        sample_in_rounds(samplers, list(rules), calibration, tell)
    if not math.isinf(budget_seconds) and not all(rule.is_content(each.started) for each, rule in rules.items()):
        say("The budget ran out before every case had its samples. To take the rest, add --resume.")


class _WorkLeft:
    def __init__(self, rules: Mapping[Subject, RepeatRule], jobs: int) -> None:
        self._rules = rules
        self.step_seconds = {
            subject: step_seconds(recording.request(case), recording.options.jobs, jobs)
            for subject in rules
            for recording, case in subject.sides
        }
        self._parts, self._sum = dict.fromkeys(rules, Work()), Work()
        for subject in rules:
            self._recount(subject)
        self.total = self._sum

    def count_sample(self, subject: Subject) -> None:
        self._recount(subject)
        if self._sum.fewest_steps:
            self.total = self._sum
        elif all(each.finished == each.started and rule.is_content(each.started) for each, rule in self._rules.items()):
            self.total = Work()
        else:
            self.total = self._sum.plus(Work(fewest_steps=1, least_seconds=self.step_seconds[subject]))

    def _recount(self, subject: Subject) -> None:
        fewest, most = self._rules[subject].samples_left(subject.finished)
        running = subject.started - subject.finished
        part = Work.of(max(fewest, running), max(most, running), self.step_seconds[subject])
        self._sum = self._sum.plus(self._parts[subject], -1).plus(part)
        self._parts[subject] = part
