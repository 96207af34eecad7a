"""Deals jobs to a session's workers. Outcomes come back on the calling thread, which owns the store."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from weaklink import interruption
from weaklink.errors import SampleError, Unsupported
from weaklink.measure.calibration import SECONDS_PER_PROBE, Probe
from weaklink.measure.session import Session
from weaklink.measure.subject import Subject
from weaklink.measure.worker import Worker
from weaklink.workflows.progress import progress

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
CaseProblem = SampleError | Unsupported


def deal(
    workers: Sequence[Worker],
    jobs: Iterable[Job],
    work: Callable[[Worker, Job], Outcome],
    receive: Callable[[Job, Outcome | CaseProblem], None],
) -> None:
    """`jobs` is read lazily, so it may depend on what has been received."""
    pending: Iterator[Job] = iter(jobs)
    running: dict[Future[Outcome], tuple[Worker, Job]] = {}
    fatal: BaseException | None = None

    def start(worker: Worker) -> None:
        for job in pending:
            running[pool.submit(work, worker, job)] = worker, job
            return

    with ThreadPoolExecutor(len(workers)) as pool:
        for worker in workers:
            start(worker)
        while running:
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                worker, job = running.pop(future)
                try:
                    problem = future.exception()
                    receive(job, problem if isinstance(problem, CaseProblem) else future.result())
                    if not fatal:
                        interruption.check()
                        start(worker)
                except BaseException as error:  # the other workers are stopped, and what they finished is kept
                    fatal = fatal or error
                    interruption.request_stop()
    if fatal:
        raise fatal


def needed_probes(subjects: Iterable[Subject]) -> list[Probe]:
    return list({probe.key: probe for each in subjects for probe, _ in each.probes()}.values())


def calibrate(session: Session, subjects: Iterable[Subject]) -> None:
    """A probe that fails is tried again by the cases that need it, which then report the reason."""
    missing = [probe for probe in needed_probes(subjects) if session.calibration().lacks(probe)]
    with progress("Calibrating", len(missing), SECONDS_PER_PROBE / len(session.workers)) as shown:
        deal(session.workers, missing, Worker.calibrate, lambda probe, _: shown.advance(probe.name))
