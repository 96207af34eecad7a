"""Progress on stderr: a bar on a terminal, plain lines elsewhere. Times are ranges, since none is known exactly."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich import progress as rich_progress
from rich.console import Console

from weaklink.streams import say

_GUESSED_STEPS = 2  # that the guess made beforehand counts as, which steadies the first few
_FASTEST = 0.8  # the time that a step may take ÷ what those so far took
_SLOWEST = 1.5


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def time_range(least_seconds: float, most_seconds: float) -> str:
    return " to ".join(dict.fromkeys(map(duration, (least_seconds, most_seconds))))


@dataclass(frozen=True)
class Work:
    """Steps that are still to come, and what they would take on a quiet host."""

    fewest_steps: int = 0
    most_steps: int = 0
    least_seconds: float = 0
    most_seconds: float = 0

    @classmethod
    def of(cls, fewest: int, most: int, seconds_each: float) -> "Work":
        return cls(fewest, most, fewest * seconds_each, most * seconds_each)

    @classmethod
    def exactly(cls, steps: int, seconds_each: float) -> "Work":
        return cls.of(steps, steps, seconds_each)

    def plus(self, other: "Work", times: int = 1) -> "Work":
        return Work(
            self.fewest_steps + times * other.fewest_steps,
            self.most_steps + times * other.most_steps,
            self.least_seconds + times * other.least_seconds,
            self.most_seconds + times * other.most_seconds,
        )


class Progress:
    def __init__(
        self,
        title: str,
        work: Work,
        clock: Callable[[], float],
        budget_seconds: float,
        bar: rich_progress.Progress | None,
    ) -> None:
        self._title, self._left, self._clock, self._budget_seconds, self._bar = title, work, clock, budget_seconds, bar
        self._done, self._started = 0, clock()
        self._usual_step_seconds = work.most_seconds / max(1, work.most_steps)
        self._expected_seconds = 0.0  # of the steps that are done
        self._task = bar.add_task(title, total=work.most_steps, count="", left=self._time_left()) if bar else None

    def _time_left(self) -> str:
        if not self._left.most_steps:
            return ""
        elapsed, guess = self._clock() - self._started, _GUESSED_STEPS * self._usual_step_seconds
        lateness = (elapsed + guess) / (self._expected_seconds + guess)
        allowed = self._budget_seconds - elapsed
        least = min(allowed, _FASTEST * lateness * self._left.least_seconds)
        most = min(allowed + lateness * self._usual_step_seconds, _SLOWEST * lateness * self._left.most_seconds)
        return f"{time_range(least, most)} left"

    def advance(self, what: str, left: Work | None = None, expected_seconds: float | None = None) -> None:
        """Counts one step. By default the steps are alike, and one fewer is left."""
        step = self._usual_step_seconds if expected_seconds is None else expected_seconds
        self._done += 1
        self._expected_seconds += step
        self._left = left or self._left.plus(Work.exactly(1, step), -1)
        totals = dict.fromkeys(self._done + each for each in (self._left.fewest_steps, self._left.most_steps))
        count, time_left = f"{self._done}/{'–'.join(map(str, totals))}", self._time_left()
        if self._bar and self._task is not None:
            self._bar.update(self._task, completed=self._done, total=max(totals), count=count, left=time_left)
        else:
            say(f"{self._title} {count}: {what}{f' ({time_left})' if time_left else ''}")


@contextmanager
def progress(
    title: str, work: Work, clock: Callable[[], float] = time.monotonic, budget_seconds: float = math.inf
) -> Iterator[Progress]:
    if not (sys.stderr.isatty() and work.most_steps):
        yield Progress(title, work, clock, budget_seconds, None)
        return
    columns = ("{task.description}", rich_progress.BarColumn(), "{task.fields[count]}", "{task.fields[left]}")
    with rich_progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=1) as bar:
        yield Progress(title, work, clock, budget_seconds, bar)
