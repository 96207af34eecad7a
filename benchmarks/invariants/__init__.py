"""Random legal cases, each beside variants of itself that must compare in a known way."""

import os
import random
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from benchmarks.harness import Bench, Finding, at_least, at_most
from benchmarks.invariants import rules
from benchmarks.invariants.drawing import drawn
from benchmarks.invariants.search import Verdict, as_scenario, judged, shrunk
from benchmarks.invariants.trials import OutOfTime, open_trials
from weaklink import interruption
from weaklink.lab.choice import BackendChoice
from weaklink.measure.real_labs import RealLabs
from weaklink.report.table import number
from weaklink.scenario import values
from weaklink.streams import say

_BACKENDS = ("netns", "docker")
_MOST_SKIPPED_PERCENT = 5
_DAY_SECONDS = 86400


def _in_words(verdict: Verdict) -> str:
    result = verdict.result
    if result.problem:
        figure = f"{result.status}: {result.note}"
    elif result.mbit_s:
        figure = f"{number(result.mbit_s)} Mbit/s ({result.bottleneck})"
    else:
        figure = f"{number(result.idle_rtt_ms)} ms"
    faults = [f"FAULT: {each.rule}: {each.figures}" for each in verdict.faults]
    return "; ".join(
        [figure, *faults, *(f"too noisy to tell: {each.rule}: {each.figures}" for each in verdict.undecided)]
    )


def invariants(bench: Bench) -> Iterator[Finding]:
    """The environment may give SEED, CASES, FIRST (a case's number), BUDGET, and SHRINK=no."""
    seed = os.environ.get("SEED") or str(random.randrange(10**6))
    first, wanted = int(os.environ.get("FIRST", 1)), int(os.environ.get("CASES", 150))
    began, budget = time.monotonic(), values.seconds(os.environ.get("BUDGET", "150m"), high=_DAY_SECONDS)
    shrinks = values.boolean(os.environ.get("SHRINK", "yes"))
    say(f"SEED={seed}")
    broken, tally = Counter[str](), Counter[str]()
    backends = {name: RealLabs(BackendChoice(name)) for name in _BACKENDS}
    with interruption.deferred(), open_trials(backends, bench.folder) as trials, suppress(OutOfTime):
        trials.deadline = began + budget
        for count in range(first, first + wanted):
            settings, backend, started = drawn(f"{seed}-{count}"), _BACKENDS[count % 2], time.monotonic()
            verdict = judged(trials, settings, backend)
            named = ", ".join(f"{name}: {value}" for name, value in settings.items())
            say(f"{count}. {{{named}}} on {backend}, {time.monotonic() - started:.0f} s: {_in_words(verdict)}")
            broken.update({each.rule for each in verdict.faults})
            tally["in a row"] = 0 if verdict.faults else tally["in a row"] + 1
            tally.update(cases=1, skipped=verdict.result.status == "skipped", undecided=bool(verdict.undecided))
            if verdict.faults:
                fault = verdict.faults[0]
                fewest, fault = shrunk(trials, settings, backend, fault) if shrinks else (settings, fault)
                for line in as_scenario(fewest, backend, fault).splitlines():
                    say(line)
    for words in (*rules.OF_ONE_RESULT, *(rule.words for rule in rules.RULES)):
        yield at_most(f"cases in which {words}", broken[words], 0)
    yield at_least(f"cases in a row with no fault, from SEED={seed}", tally["in a row"], wanted)
    yield at_most("% of cases skipped", 100 * tally["skipped"] / max(1, tally["cases"]), _MOST_SKIPPED_PERCENT)
    yield Finding("cases too noisy to judge by some rule", str(tally["undecided"]))
    yield Finding("seconds for each case", number((time.monotonic() - began) / max(1, tally["cases"])))


BENCHMARKS = (invariants,)
