"""Runs a scenario into a stored run, or says what that would take."""

from collections import Counter
from dataclasses import dataclass

from weaklink.cpu.predict import Catalogue, predict
from weaklink.errors import Exit
from weaklink.lab import locks
from weaklink.measure.labs import Labs
from weaklink.measure.sampler import SampleRequest, most_jobs
from weaklink.progress import Work
from weaklink.results.run import Run
from weaklink.sampling.cases import sample_scenario
from weaklink.sampling.forecast import TimeForecast, calibration_work, forecast, step_seconds, stock_cases_of
from weaklink.sampling.recording import RunOptions, samples_taken, shard_cases
from weaklink.sampling.stop_rule import fewest_samples, most_samples
from weaklink.scenario.case import Case
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario
from weaklink.streams import say


def run_scenario(scenario: Scenario, options: RunOptions, labs: Labs) -> tuple[Run, Exit]:
    if options.shard[0] > len(scenario.cases):
        say("The scenario has fewer cases than shards, so this shard is empty.")
    run = sample_scenario(scenario, options, labs)
    is_cut_short = any(row.problem == "unmeasured" for row in run.rows)
    return run, run.exit_code or (Exit.INCONCLUSIVE if is_cut_short else Exit.FINE)


@dataclass(frozen=True)
class DryRun:
    cases: list[Case]
    forecast: TimeForecast


def dry_run(scenario: Scenario, options: RunOptions) -> DryRun:
    """It asks no backend, so it takes this machine's cores for the lab's."""
    catalogue, cases = Catalogue(scenario.cases, scenario.files), list(shard_cases(scenario, options.shard).values())
    taken, most = Counter(samples_taken(scenario, options)), most_samples(scenario)
    runnable = [predict(case, catalogue) for case in cases if not why_impossible(case) and taken[case] < most]
    jobs = most_jobs(runnable, options.jobs, len(locks.own_cores().threads))
    work = [
        Work.of(
            max(0, fewest_samples(scenario, each, options.build) - taken[each.case]),
            most - taken[each.case],
            step_seconds(SampleRequest(each, scenario.seconds, options.build, options.slow_motion), options.jobs, jobs),
        )
        for each in runnable
    ]
    calibration = calibration_work(len(stock_cases_of(runnable)), jobs)
    return DryRun(cases, forecast(work, calibration, options.budget_seconds))
