"""Measures cases into a store, and says what is kept if that is cut short."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from weaklink.errors import HostError, Interrupted, Unsupported
from weaklink.measure.session import Session
from weaklink.measure.subject import Subject
from weaklink.measure.worker import Worker
from weaklink.results.publish import publish
from weaklink.results.sample import Sample
from weaklink.results.store import Store
from weaklink.results.table import number
from weaklink.scenario.case import Case, label, varying
from weaklink.workflows.pool import CaseProblem, calibrate, deal
from weaklink.workflows.progress import progress
from weaklink.workflows.subjects import Subjects

OVERHEAD_SECONDS = 0.35  # per sample


class Recorder:
    def __init__(
        self,
        store: Store,
        subjects: Subjects,
        cases: Mapping[int, Case],
        build: str | None = None,
        slow_motion: int = 1,
    ) -> None:
        self.store, self.cases, self.build = store, dict(cases), build
        self.problems: dict[int, CaseProblem] = {}
        self._subjects, self._slow_motion = subjects, slow_motion
        self._calibrations_stored = 0

    def subject(self, case_id: int) -> Subject:
        return self._subjects.of(self.cases[case_id])

    def add(self, case: Case) -> int:
        """The id of a case, which is stored first if it is new."""
        case_id = next((known for known, each in self.cases.items() if each == case), len(self.cases) + 1)
        if case_id not in self.cases:
            self.cases[case_id] = case
            self.store.insert("cases", [self._subjects.case_record(case_id, case)])
        return case_id

    def take(self, worker: Worker, case_id: int) -> list[Sample]:
        """Safe on a worker's thread, unlike the rest."""
        return worker.take(self.subject(case_id), self._subjects.scenario.seconds, self.build, self._slow_motion)

    def keep(self, session: Session, case_id: int, outcome: list[Sample] | CaseProblem) -> str:
        """Returns the outcome in a few words."""
        if not isinstance(outcome, list):
            unsupported = isinstance(outcome, Unsupported)
            self.store.set_problem(case_id, "unsupported" if unsupported else "failed", str(outcome))
            self.problems[case_id] = outcome
            return f"{'skipped' if unsupported else 'failed'}: {outcome}"
        self.store.add_samples(case_id, outcome)
        if len(used := session.calibration_used()) > self._calibrations_stored:
            self.store.extend("calibration", used)
            self._calibrations_stored = len(used)
        figures = outcome[-1].figures
        return f"{number(rate)} Mbit/s" if (rate := figures.get("mbit_s")) else f"{number(figures['idle_rtt_ms'])} ms"

    def sample(self, session: Session, wanted: Mapping[int, int], go_on: Callable[[], bool] = lambda: True) -> None:
        """Take so many more samples of each case. Rounds after the first are taken only while `go_on`."""
        self.store.record(**session.describe(self.build))
        calibrate(session, map(self.subject, wanted))
        axes = varying(case.settings() for case in self.cases.values()) or ["cpu", "cipher"]
        left, jobs = dict(wanted), len(session.workers)

        def interleaved(case_ids: list[int]) -> Iterator[int]:
            """Round by round, shuffled, so that a slow spell of the host falls on no case in particular."""
            for repeat in range(max((wanted[case_id] for case_id in case_ids), default=0)):
                for case_id in random.sample(case_ids, len(case_ids)):
                    if repeat < wanted[case_id] and case_id not in self.problems and (repeat == 0 or go_on()):
                        yield case_id

        def receive(case_id: int, outcome: list[Sample] | CaseProblem) -> None:
            what = self.keep(session, case_id, outcome)
            steps = left[case_id] if case_id in self.problems else min(1, left[case_id])
            left[case_id] -= steps
            shown.advance(f"{label(self.cases[case_id].settings(), axes)}: {what}", steps)

        with progress(
            "Sample", sum(left.values()), (self._subjects.scenario.seconds + OVERHEAD_SECONDS) / jobs
        ) as shown:
            alone = [case_id for case_id in wanted if jobs > 1 and not self.subject(case_id).limited]
            deal(session.workers, interleaved(list(wanted.keys() - set(alone))), self.take, receive)
            deal(session.workers[:1], interleaved(alone), self.take, receive)


@contextmanager
def keeping(*stores: Store, resumable: bool = False) -> Iterator[None]:
    """If the block is cut short, what it stored is still published, and the error says so."""
    try:
        yield
    except (Interrupted, HostError) as error:
        for store in stores:
            with suppress(HostError):
                publish(store.folder)
        kept, folder = sum(store.count_kept() for store in stores), stores[0].folder
        ending = f". To go on, run the same command with --resume --out {folder}" if resumable else f" in {folder}"
        raise type(error)(f"{error} {kept} finished sample{'s are' if kept != 1 else ' is'} kept{ending}") from None
