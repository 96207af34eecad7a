"""The one way to open a run. What is recorded goes to its store, and stays at hand."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from weaklink import interruption
from weaklink.cpu.predict import Catalogue, Prediction, predict
from weaklink.errors import HostError, InputError, Interrupted, Unsupported, WeaklinkError
from weaklink.inputs import scenario_facts
from weaklink.lab.backend import Backend
from weaklink.results import store as storing
from weaklink.results.folder import DATABASE, REPORT, fresh_folder, unused_folder
from weaklink.results.sample import Outcome
from weaklink.results.statistics import Estimate
from weaklink.results.summary import CaseRecord, Noise, Result, Run, estimate, summarise
from weaklink.results.timing import Timing
from weaklink.sampling.publish import publish
from weaklink.scenario.case import Case
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario

_RESUMABLE = ("scenario", "validation")


@dataclass(frozen=True)
class RunOptions:
    kind: str = "scenario"
    command: Sequence[str] = ()  # what repeats the run
    out: Path | None = None
    resume: bool = False
    jobs: int = 1
    shard: tuple[int, int] = (1, 1)
    build: str | None = None  # the OpenVPN under test
    slow_motion: int = 1


@dataclass
class Recording:
    scenario: Scenario
    catalogue: Catalogue
    options: RunOptions
    store: storing.Store
    facts: dict[str, Any]
    records: dict[Case, CaseRecord]
    timings: list[Timing] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._noise = Noise(self.records.values())

    def predict(self, case: Case) -> Prediction:
        return predict(case, self.catalogue)

    def add(self, case: Case) -> None:
        if case not in self.records:
            self.records[case] = case_record(len(self.records) + 1, case, self.catalogue, self.options.build)
            self.store.put_cases([self.records[case]])

    def keep(self, case: Case, outcome: Outcome) -> None:
        record = self.records[case]
        self.store.add_samples(record.id, outcome.samples)
        # Their details would fill the memory.
        record.samples += [replace(each, details=None, iperf3=None) for each in outcome.samples if each.kept]
        record.stalls += sum(each.stalled for each in outcome.samples)
        self._noise.update(record)
        if outcome.problem:
            record.problem = "unsupported" if isinstance(outcome.problem, Unsupported) else "failed"
            record.reason = str(outcome.problem)
            self.store.put_cases([record])

    def keep_timings(self, timings: Sequence[Timing]) -> None:
        self.store.add_timings(timings)
        self.timings += timings

    def keep_facts(self, **facts: object) -> None:
        if changed := {key: value for key, value in facts.items() if self.facts.get(key) != value}:
            self.store.record(changed)
            self.facts |= changed

    def result(self, case: Case) -> Result:
        return summarise(self.records[case], self._noise, self.facts["scenario"])

    def speed(self, case: Case) -> Estimate | None:
        return estimate(record, self._noise) if (record := self.records[case]).samples else None

    def run(self) -> Run:
        return Run(self.store.folder, self.facts, list(map(self.result, self.records)), self.timings)


def case_record(case_id: int, case: Case, catalogue: Catalogue, build: str | None) -> CaseRecord:
    record = CaseRecord(case_id, case, published_mbit_s=catalogue.published_mbit_s.get(case))
    if reason := why_impossible(case):
        record.problem, record.reason = "impossible", reason
    elif case.traffic != "ping" and (evidence := predict(case, catalogue).evidence):
        # No published figure is of this build.
        record.evidence = "derived" if build and evidence.level == "fitted" else evidence.level
        record.evidence_note = evidence.note or None
    return record


def shard_cases(scenario: Scenario, shard: tuple[int, int]) -> dict[int, Case]:
    """By case id, which is the same in every shard."""
    return {index + 1: case for index, case in enumerate(scenario.cases) if index % shard[1] == shard[0] - 1}


@contextmanager
def open_run(
    scenario: Scenario, options: RunOptions, backend: Backend | None, cases: Mapping[int, Case] | None = None
) -> Iterator[Recording]:
    """With these of the scenario's cases, by default its shard. However the block ends, what it kept is published."""
    earlier = _run_to_resume(scenario, options) if options.resume else None
    # A run ends with the shipped profiles that it began with, whatever a later release made of them.
    catalogue = Catalogue(scenario.cases, scenario.files, earlier.facts.get("profiles") if earlier else None)
    facts = {"started_at": storing.now(), **scenario_facts(scenario, catalogue), "shard": list(options.shard)}
    if earlier and earlier.facts["scenario"].get("fingerprint") != facts["scenario"]["fingerprint"]:
        raise InputError(
            f"The scenario, or a file that it names, has changed since {earlier.folder} began. Start a new run."
        )
    if options.out and not earlier:
        options = replace(options, out=unused_folder(options.out, resumable=options.kind in _RESUMABLE))
    with interruption.deferred():
        build = {}
        if backend:
            build = {"name": options.build, "fingerprint": backend.prepare(options.build), "backend": backend.name}
        if earlier:
            if any(earlier.facts["build"][key] != build[key] for key in ("fingerprint", "backend")):
                raise InputError(
                    f"{earlier.folder} was measured with another backend or OpenVPN build. Start a new run."
                )
            facts, records = earlier.facts, list(map(_without_failure, storing.read_records(earlier.folder)))
            opening = storing.reopen_store(earlier.folder, records)
        else:
            facts |= {
                "build": build,
                "command": options.command,
                "format_version": storing.FORMAT_VERSION,
                "kind": options.kind,
            }
            chosen = shard_cases(scenario, options.shard) if cases is None else cases
            records = [case_record(case_id, case, catalogue, options.build) for case_id, case in chosen.items()]
            name = f"gate-{scenario.name}" if options.kind == "gate" else scenario.name
            opening = storing.create_store(options.out or fresh_folder(name), facts, records)
        with opening as store:
            recording = Recording(scenario, catalogue, options, store, facts, {each.case: each for each in records})
            try:
                yield recording
            except (Interrupted, HostError) as error:
                with suppress(WeaklinkError):
                    publish(recording.run())
                raise type(error)(f"{error} {_what_is_kept(recording)}{_how_to_go_on(recording)}") from None
            try:
                publish(recording.run())
            except WeaklinkError as error:
                command = shlex.join(["weaklink", "report", str(store.folder), "--out", REPORT])
                raise type(error)(f"{error} {_what_is_kept(recording)} For the report, run: {command}") from None


def _without_failure(record: CaseRecord) -> CaseRecord:
    return record if record.problem == "impossible" else replace(record, problem=None, reason=None)


def _what_is_kept(recording: Recording) -> str:
    count = sum(len(each.samples) for each in recording.records.values()) + len(recording.timings)
    return f"{count} finished sample{'s are' if count != 1 else ' is'} kept in {recording.store.folder}."


def _how_to_go_on(recording: Recording) -> str:
    if recording.options.kind not in _RESUMABLE:
        return ""
    return f" To go on, run the same command with --resume --out {shlex.quote(str(recording.store.folder))}"


def _run_to_resume(scenario: Scenario, options: RunOptions) -> Run:
    stored = Path("results", scenario.name).glob(f"*/{DATABASE}")
    folder = options.out or max((path.parent for path in stored), default=None)
    if folder is None:
        raise InputError(f"There is no run of {scenario.name} under results/. Name its folder with --out.")
    earlier = storing.read_run(folder)
    if earlier.facts.get("shard") != list(options.shard) or earlier.facts["kind"] != options.kind:
        raise InputError(f"{folder} was started by another command, or with another --shard. Repeat that one.")
    return earlier
