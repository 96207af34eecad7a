"""Runs a scenario into a stored run."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weaklink import interruption
from weaklink.errors import InputError
from weaklink.lab.backend import Backend
from weaklink.lab.choice import choose_backend
from weaklink.measure.calibration import SECONDS_PER_PROBE
from weaklink.measure.session import open_session
from weaklink.results.publish import publish
from weaklink.results.store import DATABASE, Store, check_unused, create_store, fresh_folder, reopen_store
from weaklink.results.summary import Run, read_run
from weaklink.scenario.case import Case
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario
from weaklink.workflows.pool import needed_probes
from weaklink.workflows.progress import say
from weaklink.workflows.recording import OVERHEAD_SECONDS, Recorder, keeping
from weaklink.workflows.subjects import Subjects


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
    command: Sequence[str] = ()  # what repeats the run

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
        "seconds": side_by_side * scenario.repeats * (scenario.seconds + OVERHEAD_SECONDS),
        "calibration_seconds": len(needed_probes(runnable)) * SECONDS_PER_PROBE / options.jobs,
    }


def build_facts(backend: Backend, build: str | None) -> dict[str, Any]:
    return {"name": build, "fingerprint": backend.prepare(build, say), "backend": backend.name}


def new_store(
    folder: Path, subjects: Subjects, cases: Mapping[int, Case], options: RunOptions, build: Mapping[str, Any]
) -> AbstractContextManager[Store]:
    records = (subjects.case_record(case_id, case) for case_id, case in cases.items())
    facts = subjects.facts() | {"shard": list(options.shard), "build": build, "command": options.command}
    return create_store(folder, options.kind, records, **facts)


def run_scenario(scenario: Scenario, options: RunOptions) -> Run:
    subjects, cases = Subjects(scenario), shard_cases(scenario, options.shard)
    earlier = _run_to_resume(subjects.facts(), options)
    if options.out and not earlier:
        check_unused(options.out)
    backend = options.choose_backend()
    with interruption.deferred():
        build = build_facts(backend, options.build)
        if earlier and any(earlier.facts["build"][key] != build[key] for key in ("fingerprint", "backend")):
            raise InputError(f"{earlier.folder} was measured with another backend or OpenVPN build. Start a new run.")
        folder = earlier.folder if earlier else options.out or fresh_folder(scenario.name)
        with reopen_store(folder) if earlier else new_store(folder, subjects, cases, options, build) as store:
            with keeping(store, resumable=True):
                _take_missing(
                    Recorder(store, subjects, cases, options.build, options.slow_motion),
                    scenario,
                    backend,
                    options.jobs,
                )
            return publish(folder)


def _take_missing(recorder: Recorder, scenario: Scenario, backend: Backend, jobs: int) -> None:
    taken = recorder.store.kept_counts()
    missing = {
        case_id: count
        for case_id, case in recorder.cases.items()
        if not why_impossible(case) and (count := scenario.repeats - taken.get(case_id, 0)) > 0
    }
    if missing:
        recorder.store.forget_failures()
        with open_session(backend, list(map(recorder.subject, missing)), jobs, say) as session:
            recorder.sample(session, missing)


def _run_to_resume(facts: Mapping[str, Any], options: RunOptions) -> Run | None:
    if not options.resume:
        return None
    stored = Path("results", facts["scenario"]["name"]).glob(f"*/{DATABASE}")
    folder = options.out or max((path.parent for path in stored), default=None)
    if folder is None:
        raise InputError(f"There is no run of {facts['scenario']['name']} under results/. Name its folder with --out.")
    earlier = read_run(folder)
    if earlier.facts["scenario"].get("fingerprint") != facts["scenario"]["fingerprint"]:
        raise InputError(f"The scenario, or a file that it names, has changed since {folder} began. Start a new run.")
    if earlier.facts.get("shard") != list(options.shard) or earlier.facts["kind"] != options.kind:
        raise InputError(f"{folder} was started by another command, or with another --shard. Repeat that one.")
    return earlier
