"""Measures the boxes that a buyer's choice turns on."""

from dataclasses import replace

from weaklink.answers.buyer import Question, candidates
from weaklink.measure.labs import Labs
from weaklink.measure.sampler import open_samplers
from weaklink.report import buyer as report
from weaklink.results.buying import BuyersAdvice
from weaklink.results.run import Run
from weaklink.sampling.cases import take_samples
from weaklink.sampling.recording import RunOptions, open_run
from weaklink.sampling.stop_rule import RepeatRule
from weaklink.scenario.load import Scenario

_MORE_SAMPLES = 2  # of each box, in its harder direction
_REPEATING_ENDS_SECONDS = 55  # into the run, so that all is over in 90


def size_up(scenario: Scenario, question: Question, options: RunOptions, labs: Labs) -> tuple[Run, BuyersAdvice]:
    boxes = candidates(scenario, question)
    chosen = boxes.worth_measuring()
    cases = [case for each in chosen for case in each.needs]
    brief = replace(scenario, name="advise-need", cases=cases, repeats=1)
    with open_run(brief, options, labs, cases={}) as recording:
        repeating_ends = labs.now() + _REPEATING_ENDS_SECONDS
        with open_samplers(labs, list(map(recording.predict, cases)), options.jobs) as samplers:
            take_samples(recording, samplers, dict.fromkeys(cases, 1), title="Measuring")
            again = {
                each.hardest: RepeatRule(_MORE_SAMPLES, budget_seconds=repeating_ends - labs.now()) for each in chosen
            }
            take_samples(recording, samplers, again, title="Confirming")
        recording.facts.advice = advice = boxes.advice({case: recording.result(case) for case in cases})
        recording.facts.findings = list(report.in_words(advice))
        recording.save_facts()
    return recording.run(), advice
