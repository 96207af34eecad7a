"""A stored run whose cases are chosen as its results come in."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from weaklink import interruption
from weaklink.measure.session import Session, open_session
from weaklink.results.publish import publish
from weaklink.results.store import check_unused, fresh_folder
from weaklink.results.summary import Row, Run, read_run
from weaklink.scenario.case import Case
from weaklink.scenario.load import Scenario
from weaklink.workflows.progress import say
from weaklink.workflows.recording import Recorder, keeping
from weaklink.workflows.run import RunOptions, build_facts, new_store
from weaklink.workflows.subjects import Subjects


class Exploration:
    def __init__(self, recorder: Recorder, session: Session, started: float) -> None:
        self.recorder, self.session, self._started = recorder, session, started

    def measure(self, cases: Iterable[Case], samples: int, within_seconds: float = float("inf")) -> dict[Case, Row]:
        """Every case so far. Once the run is that old, no further round of samples begins."""
        wanted = dict.fromkeys(map(self.recorder.add, cases), samples)
        if wanted:
            self.recorder.sample(self.session, wanted, lambda: time.monotonic() - self._started < within_seconds)
        return {self.recorder.cases[row.id]: row for row in read_run(self.recorder.store.folder).rows}

    def conclude(self, **facts: object) -> Run:
        self.recorder.store.record(**facts)
        return publish(self.recorder.store.folder)


@contextmanager
def exploring(scenario: Scenario, cases: Sequence[Case], name: str, options: RunOptions) -> Iterator[Exploration]:
    """`cases` must name every CPU that will be used, each with as many tunnels as it will get."""
    subjects = Subjects(replace(scenario, name=name, cases=cases))
    if options.out:
        check_unused(options.out)
    backend = options.choose_backend()
    with interruption.deferred():
        build, started = build_facts(backend, options.build), time.monotonic()
        with (
            new_store(options.out or fresh_folder(name), subjects, {}, options, build) as store,
            keeping(store),
            open_session(backend, list(map(subjects.of, cases)), options.jobs, say) as session,
        ):
            yield Exploration(Recorder(store, subjects, {}, options.build), session, started)
