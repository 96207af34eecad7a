"""Runs a scenario into a stored run."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weaklink import interruption
from weaklink.errors import HostError, InputError, Interrupted, Unsupported
from weaklink.lab.backend import Backend
from weaklink.lab.choice import choose_backend
from weaklink.measure.calibration import SECONDS_PER_PROBE
from weaklink.measure.session import Session, open_session
from weaklink.measure.worker import Worker
from weaklink.results.publish import publish
from weaklink.results.sample import Sample
from weaklink.results.store import DATABASE, Store, check_unused, create_store, fresh_folder, reopen_store
from weaklink.results.summary import Run, read_run
from weaklink.results.table import number
from weaklink.scenario.case import Case, label, varying
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario
from weaklink.workflows.pool import CaseProblem, calibrate, deal, needed_probes
from weaklink.workflows.progress import Progress, progress, say
from weaklink.workflows.subjects import Subjects

_OVERHEAD_SECONDS = 0.35


@dataclass(frozen=True)
class RunOptions:
    backend: str = "auto"
    out: Path | None = None
    resume: bool = False
    jobs: int = 1
    shard: tuple[int, int] = (1, 1)
    openvpn: str | None = None
    image: str | None = None
    slow_motion: int = 1
    kind: str = "scenario"

    @property
    def build(self) -> str | None:
        return self.openvpn or self.image

    def choose_backend(self) -> Backend:
        return choose_backend(self.backend, program=bool(self.openvpn), image=bool(self.image))


def shard_cases(scenario: Scenario, shard: tuple[int, int]) -> dict[int, Case]:
    """By case id, which is the same in every shard."""
    return {index + 1: case for index, case in enumerate(scenario.cases) if index % shard[1] == shard[0] - 1}


def dry_run(scenario: Scenario, options: RunOptions) -> dict[str, Any]:
    subjects, cases = Subjects(scenario), shard_cases(scenario, options.shard).values()
    runnable = [subjects.of(case) for case in cases if not why_impossible(case)]
    side_by_side = sum(1 / options.jobs if subject.limited else 1 for subject in runnable)
    return {
        "cases": [case.settings() | {"skipped": why_impossible(case)} for case in cases],
        "samples": len(runnable) * scenario.repeats,
        "seconds": side_by_side * scenario.repeats * (scenario.seconds + _OVERHEAD_SECONDS),
        "calibration_seconds": len(needed_probes(runnable)) * SECONDS_PER_PROBE / options.jobs,
    }


def run_scenario(scenario: Scenario, options: RunOptions) -> Run:
    subjects, cases = Subjects(scenario), shard_cases(scenario, options.shard)
    facts = subjects.facts() | {"shard": list(options.shard)}
    earlier = _run_to_resume(facts, options)
    if options.out and not earlier:
        check_unused(options.out)
    backend = options.choose_backend()
    with interruption.deferred(), ExitStack() as stack:
        build = {
            "name": options.build,
            "fingerprint": backend.prepare(options.build, say),
            "backend": backend.name,
        }
        if earlier and any(earlier.facts["build"][key] != build[key] for key in ("fingerprint", "backend")):
            raise InputError(
                f"{earlier.folder} was measured with another backend or OpenVPN build. Start a new run."
            )
        store = stack.enter_context(_open_store(subjects, cases, earlier, options, facts | {"build": build}))
        try:
            _Measurement(subjects, cases, store, options).complete(backend)
        except (Interrupted, HostError) as error:
            with suppress(HostError):
                publish(store.folder)
            kept = sum(store.kept_counts().values())
            raise type(error)(
                f"{error} {kept} finished sample{'s are' if kept != 1 else ' is'} kept. "
                f"To go on, run the same command with --resume --out {store.folder}"
            ) from None
        return publish(store.folder)


def _run_to_resume(facts: Mapping[str, Any], options: RunOptions) -> Run | None:
    if not options.resume:
        return None
    stored = Path("results", facts["scenario"]["name"]).glob(f"*/{DATABASE}")
    folder = options.out or max((path.parent for path in stored), default=None)
    if folder is None:
        raise InputError(
            f"There is no run of {facts['scenario']['name']} under results/. Name its folder with --out."
        )
    earlier = read_run(folder)
    if earlier.facts["scenario"].get("fingerprint") != facts["scenario"]["fingerprint"]:
        raise InputError(
            f"The scenario, or a file that it names, has changed since {folder} began. Start a new run."
        )
    if earlier.facts.get("shard") != facts["shard"] or earlier.facts["kind"] != options.kind:
        raise InputError(
            f"{folder} was started by another command, or with another --shard. Repeat that one."
        )
    return earlier


def _open_store(
    subjects: Subjects,
    cases: Mapping[int, Case],
    earlier: Run | None,
    options: RunOptions,
    facts: Mapping[str, Any],
) -> AbstractContextManager[Store]:
    if earlier:
        return reopen_store(earlier.folder)
    records = (subjects.case_record(case_id, case) for case_id, case in cases.items())
    return create_store(options.out or fresh_folder(subjects.scenario.name), options.kind, records, **facts)


class _Measurement:
    """Takes the samples that a store still lacks."""

    def __init__(
        self, subjects: Subjects, cases: Mapping[int, Case], store: Store, options: RunOptions
    ) -> None:
        self._scenario, self._store, self._options = subjects.scenario, store, options
        taken = store.kept_counts()
        self._missing = {
            case_id: missing
            for case_id, case in cases.items()
            if not why_impossible(case) and (missing := self._scenario.repeats - taken.get(case_id, 0)) > 0
        }
        self._subjects = {case_id: subjects.of(cases[case_id]) for case_id in self._missing}
        self._axes = varying(case.settings() for case in cases.values()) or ["cpu", "cipher"]
        self._given_up: set[int] = set()

    def complete(self, backend: Backend) -> None:
        if not self._missing:
            return
        subjects = list(self._subjects.values())
        self._store.forget_failures()
        with open_session(backend, subjects, self._options.jobs, say) as session:
            self._store.record(**session.describe(self._options.build))
            calibrate(session, subjects)
            jobs = len(session.workers)
            each = (self._scenario.seconds + _OVERHEAD_SECONDS) / jobs
            with progress("Sample", sum(self._missing.values()), each) as shown:
                alone = [
                    case_id for case_id, subject in self._subjects.items() if jobs > 1 and not subject.limited
                ]
                self._sample(session, session.workers, list(self._missing.keys() - set(alone)), shown)
                self._sample(session, session.workers[:1], alone, shown)

    def _interleaved(self, case_ids: list[int]) -> Iterator[int]:
        """Round by round, shuffled, so that a slow spell of the host falls on no case in particular."""
        for repeat in range(max((self._missing[case_id] for case_id in case_ids), default=0)):
            for case_id in random.sample(case_ids, len(case_ids)):
                if repeat < self._missing[case_id] and case_id not in self._given_up:
                    yield case_id

    def _sample(
        self, session: Session, workers: Sequence[Worker], case_ids: list[int], shown: Progress
    ) -> None:
        left = {case_id: self._missing[case_id] for case_id in case_ids}
        recorded = 0

        def work(worker: Worker, case_id: int) -> list[Sample]:
            options = self._options
            return worker.take(
                self._subjects[case_id], self._scenario.seconds, options.build, options.slow_motion
            )

        def receive(case_id: int, outcome: list[Sample] | CaseProblem) -> None:
            nonlocal recorded
            name = label(self._subjects[case_id].case.settings(), self._axes)
            if isinstance(outcome, list):
                self._store.add_samples(case_id, outcome)
                if len(used := session.calibration_used()) > recorded:
                    self._store.extend("calibration", used)
                    recorded = len(used)
                what, steps = _headline(outcome[-1]), min(1, left[case_id])
            else:
                problem = "unsupported" if isinstance(outcome, Unsupported) else "failed"
                self._store.set_problem(case_id, problem, str(outcome))
                self._given_up.add(case_id)
                what, steps = f"{'failed' if problem == 'failed' else 'skipped'}: {outcome}", left[case_id]
            left[case_id] -= steps
            shown.advance(f"{name}: {what}", steps)

        deal(workers, self._interleaved(case_ids), work, receive)


def _headline(sample: Sample) -> str:
    rate = sample.figures.get("mbit_s")
    return f"{number(rate)} Mbit/s" if rate else f"{number(sample.figures['idle_rtt_ms'])} ms"
