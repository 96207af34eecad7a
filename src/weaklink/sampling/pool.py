"""Deals jobs to samplers. Outcomes come back on the calling thread, which owns the store."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from weaklink import interruption

Sampler = TypeVar("Sampler")
Task = TypeVar("Task")
Done = TypeVar("Done")
_SIGNAL_SECONDS = 0.5  # the longest that a signal waits to be seen


def deal(
    samplers: Sequence[Sampler],
    tasks: Iterable[Task],
    work: Callable[[Sampler, Task], Done],
    receive: Callable[[Task, Done], None],
    runs_alone: Callable[[Task], bool] = lambda _: False,
) -> None:
    """`tasks` is read lazily, so it may depend on what has been received. What runs alone gets the first sampler."""
    running: dict[Future[Done], tuple[Sampler, Task]] = {}

    def receive_until(most_running: int) -> None:
        while len(running) > most_running:
            for future in wait(running, _SIGNAL_SECONDS, FIRST_COMPLETED).done:
                receive(running.pop(future)[1], future.result())

    with ThreadPoolExecutor(len(samplers)) as pool:
        try:
            for task in tasks:
                if alone := runs_alone(task):
                    receive_until(0)
                interruption.check()
                sampler = next(each for each in samplers if all(each is not busy for busy, _ in running.values()))
                running[pool.submit(work, sampler, task)] = sampler, task
                receive_until(0 if alone else len(samplers) - 1)
            receive_until(0)
        except BaseException:  # the other samplers are stopped, and what they finished is kept
            interruption.request_stop()
            for future, (_, task) in running.items():
                if not future.exception():
                    receive(task, future.result())
            raise
