"""Measures changes to one set-up until each is known to help or not."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from weaklink.configs.changes import Change, changed
from weaklink.measure.sampler import Sampler
from weaklink.results.advice import Aim, TriedChange, weighed
from weaklink.results.result import Result
from weaklink.sampling.cases import take_samples
from weaklink.sampling.recording import Recording
from weaklink.scenario.case import Case

_FIRST_SAMPLES, _MORE_SAMPLES = 2, 2
_MOST_ROUNDS = 3  # of more samples, for a gain that may be noise
_MOST_ROUNDS_FOR_A_LARGE_GAIN = 20
# Seconds into the run at which each step stops repeating, so that all is over in about three minutes.
_TRYING_ENDS, _CONFIRMING_ENDS, _COMBINING_ENDS = 100, 135, 160


@dataclass
class ChangeSearch:
    recording: Recording
    samplers: Sequence[Sampler]

    def __post_init__(self) -> None:
        self._now = self.samplers[0].labs.now
        self._began = self._now()

    def measure(self, title: str, wanted: Mapping[Case, int], until: float = _TRYING_ENDS) -> None:
        take_samples(self.recording, self.samplers, wanted, self._began + until, title)

    def result(self, case: Case) -> Result:
        return self.recording.result(case)

    def each(self, base: Case, changes: Sequence[Change], aim: Aim) -> list[TriedChange]:
        """The base has been measured."""
        cases = [changed(base, [change]) for change in changes]
        self.measure("Trying changes", dict.fromkeys(cases, _FIRST_SAMPLES))
        # Each change is looked at in each round, and the chance of a false win is shared out over all that.
        looks = sum(bool(self.result(case).speed) for case in cases) * (_MOST_ROUNDS + 1)
        for done in itertools.count():
            # The rounds beyond the usual ones share a further chance of that size among them.
            tries = looks if done <= _MOST_ROUNDS else len(cases) * _MOST_ROUNDS_FOR_A_LARGE_GAIN
            tried = [self._weighed(base, [change], tries, aim) for change in changes]
            # One that has already lost to a sure change of its kind is not worth confirming.
            sure = {each.kind: tried[changes.index(each)].ratio for each in best_of_each_kind(changes, tried, set())}
            has_time = done < _MOST_ROUNDS and self._now() <= self._began + _CONFIRMING_ENDS
            undecided = [
                case
                for change, case, entry in zip(changes, cases, tried, strict=True)
                if (entry.ratio or 0) > (sure.get(change.kind) or 0)
                if (entry.is_unsure and has_time) or entry.may_hide_a_large_gain
            ]
            if not undecided or done == _MOST_ROUNDS_FOR_A_LARGE_GAIN:
                break
            again = dict.fromkeys([base, *undecided], 1 if aim == "latency" else _MORE_SAMPLES)
            self.measure("Confirming", again, _CONFIRMING_ENDS if has_time else math.inf)
        return tried

    def together(self, base: Case, changes: Sequence[Change]) -> list[TriedChange]:
        """With one process too, since several take real work."""
        one_tunnel = [change for change in changes if change.kind != "tunnels"]
        sets = [each for each in ([one_tunnel, changes] if one_tunnel != changes else [changes]) if each[1:]]
        self.measure("Combining", {changed(base, each): _MORE_SAMPLES for each in sets}, _COMBINING_ENDS)
        return [self._weighed(base, each, 1, "throughput") for each in sets]

    def _weighed(self, base: Case, changes: Sequence[Change], tries: int, aim: Aim) -> TriedChange:
        title, settings = (
            " + ".join(each.title for each in changes),
            {name: value for each in changes for name, value in each.settings.items()},
        )
        return weighed(title, settings, self.result(changed(base, changes)), self.result(base), tries, aim)


def best_of_each_kind(changes: Sequence[Change], tried: Sequence[TriedChange], needed: set[str]) -> Iterator[Change]:
    """One of each kind that is `needed` is advised even if it costs speed."""
    for kind in dict.fromkeys(change.kind for change in changes):
        worthy = [
            (entry.ratio, change)
            for change, entry in zip(changes, tried, strict=True)
            if change.kind == kind and entry.ratio and (entry.beats_noise or kind in needed)
        ]
        if worthy:
            yield max(worthy, key=lambda pair: pair[0])[1]
