"""Progress on stderr: a bar on a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as rich_progress
from rich.console import Console

from weaklink.streams import say


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


class Progress:
    def __init__(self, title: str, total: int, seconds_each: float, bar: rich_progress.Progress | None) -> None:
        self._title, self._total, self._seconds_each, self._bar = title, total, seconds_each, bar
        self._done, self._started = 0, time.monotonic()
        self._task = bar.add_task(title, total=total, left=self._left()) if bar else None

    def _left(self) -> str:
        # The estimate made beforehand counts as two steps, which steadies the first few.
        each = (time.monotonic() - self._started + 2 * self._seconds_each) / (self._done + 2)
        return f"{duration(each * (self._total - self._done))} left" if self._done < self._total else "done"

    def add_step(self) -> None:
        self._total += 1

    def advance(self, what: str, steps: int = 1) -> None:
        self._done += steps
        if self._bar and self._task is not None:
            self._bar.update(self._task, completed=self._done, total=self._total, left=self._left())
        else:
            say(f"{self._title} {self._done}/{self._total}: {what} ({self._left()})")


@contextmanager
def progress(title: str, total: int, seconds_each: float) -> Iterator[Progress]:
    if not (sys.stderr.isatty() and total):
        yield Progress(title, total, seconds_each, None)
        return
    columns = (
        "{task.description}",
        rich_progress.BarColumn(),
        rich_progress.MofNCompleteColumn(),
        "{task.fields[left]}",
    )
    with rich_progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=1) as bar:
        yield Progress(title, total, seconds_each, bar)
