"""Runs a scenario into a stored run."""

from functools import partial
from typing import Any

from weaklink.cpu.predict import Catalogue, predict
from weaklink.lab.backend import Backend
from weaklink.measure.calibration import CALIBRATION_SECONDS
from weaklink.measure.sampler import open_samplers
from weaklink.results.summary import Run
from weaklink.sampling.recording import Recording, RunOptions, open_run, shard_cases
from weaklink.sampling.rounds import OVERHEAD_SECONDS, likely_seconds, stock_cases_of, take_samples
from weaklink.sampling.stop_rule import RepeatRule, fewest_samples, rule_for
from weaklink.scenario.case import Case
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario


def run_scenario(scenario: Scenario, options: RunOptions, backend: Backend) -> Run:
    with open_run(scenario, options, backend) as recording:
        rules = {case: _rule(recording, case) for case, record in recording.records.items() if not record.problem}
        if unfinished := {case: rule for case, rule in rules.items() if rule.wants_more(0, 0)}:
            with open_samplers(backend, list(map(recording.predict, unfinished)), options.jobs) as samplers:
                take_samples(recording, samplers, unfinished)
    return recording.run()


def _rule(recording: Recording, case: Case) -> RepeatRule:
    fewest = fewest_samples(recording.scenario, recording.predict(case), recording.options.build)
    fewest = max(fewest, recording.facts["scenario"]["repeats"])  # a resumed run may have begun with another default
    return rule_for(recording.scenario, fewest, len(recording.records[case].samples), partial(recording.speed, case))


def dry_run(scenario: Scenario, options: RunOptions) -> dict[str, Any]:
    catalogue, cases = Catalogue(scenario.cases, scenario.files), shard_cases(scenario, options.shard).values()
    runnable = [predict(case, catalogue) for case in cases if not why_impossible(case)]
    counts = [fewest_samples(scenario, each, options.build) for each in runnable]
    return {
        "cases": [case.settings() | {"skipped": why_impossible(case)} for case in cases],
        "samples": sum(counts),
        "seconds": sum(
            count * likely_seconds(each, scenario.seconds) / (options.jobs if each.nodes else 1)
            for each, count in zip(runnable, counts, strict=True)
        ),
        "calibration_seconds": len(stock_cases_of(runnable)) * (CALIBRATION_SECONDS + OVERHEAD_SECONDS) / options.jobs,
    }
