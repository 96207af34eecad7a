"""Holds one case to the rules, and shrinks it if it breaks one."""

import random
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import yaml

from benchmarks.invariants import rules
from benchmarks.invariants.drawing import SLOWER_PROFILES, Settings, case_without, is_legal
from benchmarks.invariants.trials import SHORTEST_SECONDS, OutOfTime, Trials, Variant
from weaklink.results.result import Result
from weaklink.scenario.case import Case

MOST_SAMPLES = 6  # of each side of a breach that may be noise
_SLOW_SECONDS = 6  # for one sample


@dataclass(frozen=True)
class Fault:
    rule: str
    figures: str
    variant: Variant  # that shows it, beside the case


@dataclass
class Verdict:
    result: Result
    faults: list[Fault] = field(default_factory=list)
    undecided: list[Fault] = field(default_factory=list)  # beyond the slack, but within the noise


def _chosen_rules(only: Collection[str], *, is_slow: bool) -> Sequence[rules.Rule]:
    if set(only) & set(rules.OF_ONE_RESULT):  # any variant may have broken it
        return rules.RULES
    if only:
        return [rule for rule in rules.RULES if rule.words in only]
    return (*rules.ALWAYS, random.choice(rules.IN_TURN)) if is_slow else rules.RULES


def judged(trials: Trials, settings: Settings, backend: str, only: Collection[str] = ()) -> Verdict:
    """Of so many comparisons, some look sure by chance. So a breach is a fault only if fresh samples show it too."""
    first = _judged_once(trials, settings, backend, only)
    suspects = {each.rule for each in first.faults}
    if not suspects or suspects & set(rules.OF_ONE_RESULT):
        return first
    second = _judged_once(trials, settings, backend, suspects)
    seen_again = {each.rule for each in (*second.faults, *second.undecided)}
    standing = [each for each in first.faults if each.rule in seen_again]
    new = [each for each in second.faults if each.rule not in suspects]
    gone = [each for each in first.faults if each.rule not in seen_again]
    return Verdict(first.result, [*standing, *new], [*first.undecided, *gone])


def _judged_once(trials: Trials, settings: Settings, backend: str, only: Collection[str]) -> Verdict:
    """Each variant gets one sample, and more only while it seems to break a rule."""
    trials.records.clear()
    own, began = Variant(Case.from_settings(settings), backend), time.monotonic()
    trials.sample([own, *filter(None, [rules.on_the_host(own)])])
    verdict = Verdict(trials.result(own))
    chosen = _chosen_rules(only, is_slow=time.monotonic() - began > _SLOW_SECONDS) if not verdict.result.problem else []
    open_rules = {rule: variant for rule in chosen if (variant := rule.variant(own, verdict.result))}
    trials.sample([variant for variant in open_rules.values() if variant not in trials.records])
    for taken in range(1, MOST_SAMPLES + 1):
        for rule, variant in list(open_rules.items()):
            sides = (own, variant)
            breach = rules.breach_of(
                rule, [trials.result(each) for each in sides], [trials.records[each].samples for each in sides]
            )
            if breach and (breach.is_sure or taken == MOST_SAMPLES):
                (verdict.faults if breach.is_sure else verdict.undecided).append(
                    Fault(rule.words, breach.figures, variant)
                )
            if not breach or breach.is_sure:
                del open_rules[rule]
        if open_rules and taken < MOST_SAMPLES:
            trials.sample([own, *open_rules.values()])
    for variant, record in trials.records.items():
        verdict.faults += [Fault(*each, variant) for each in rules.faults_of(trials.result(variant), record.samples)]
    verdict.result = trials.result(own)
    return verdict


def shrunk(trials: Trials, settings: Settings, backend: str, fault: Fault) -> tuple[Settings, Fault]:
    """Drops one setting after another, as long as the same rule stays broken and there is time."""
    untried = [name for name in settings if name != "cpu"]
    with suppress(OutOfTime):
        while untried:
            dropped = untried.pop()
            fewer = {name: value for name, value in settings.items() if name != dropped}
            if not is_legal(fewer):
                continue
            if case_without(settings, dropped) == Case.from_settings(settings):
                settings = fewer
                continue
            faults = judged(trials, fewer, backend, [fault.rule]).faults
            if again := [each for each in faults if each.rule == fault.rule]:
                settings, fault = fewer, again[0]
                untried = [name for name in settings if name != "cpu"]  # one that was needed may be so no longer
    return settings, fault


def as_scenario(settings: Settings, backend: str, fault: Fault) -> str:
    """Returns a file that shows the fault again."""
    case, variant = Case.from_settings(settings), fault.variant
    changes = {
        name: "default" if value is None else value
        for name, value in variant.case.settings().items()
        if value != case.settings()[name]
    }
    options = [f"--backend {variant.backend}"] if variant.backend != backend else []
    options += [f"--slow-motion {variant.slow_motion}"] if variant.slow_motion > 1 else []
    options += [f"--set seconds={variant.seconds}"] if variant.seconds != SHORTEST_SECONDS else []
    lines = [f"# {fault.rule[0].upper()}{fault.rule[1:]}: {fault.figures}", f"# Run it with --backend {backend}."]
    lines += [f"# Then run it with {' '.join(options)}."] if options else []
    if profile := SLOWER_PROFILES.get(variant.case.cpu):
        lines.append(f"# {variant.case.cpu} holds: {profile}")
    content = {**settings, "call": case.call} if case.link_queue or case.queueing != "fifo" else {**settings}
    whole = {**content, "seconds": SHORTEST_SECONDS, **({"extra_cases": [changes]} if changes else {})}
    return "\n".join([*lines, yaml.safe_dump(whole, sort_keys=False, default_flow_style=False)])
