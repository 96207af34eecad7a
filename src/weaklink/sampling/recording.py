"""The one way to open a run. What is recorded goes to its store, and stays at hand."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from weaklink import interruption
from weaklink.configs.config import whole
from weaklink.configs.offload import versions_with_offload
from weaklink.cpu.fingerprint import constants_fingerprint
from weaklink.cpu.predict import Catalogue, Prediction, predict
from weaklink.emulation.host_cost import HostCost
from weaklink.errors import BrokenPath, HostError, InputError, Interrupted, Unsupported, WeaklinkError, Withheld
from weaklink.files import without_home, without_homes
from weaklink.measure.labs import Labs, Observer
from weaklink.measure.sampler import SampleRequest
from weaklink.results import store as storing
from weaklink.results.facts import WHOLE, ConfigFacts, Facts, Kind, LaterHost, ScenarioFacts, Shard
from weaklink.results.folder import DATABASE, REPORT, fresh_folder, unused_folder
from weaklink.results.likeness import differences, is_same_build, is_same_host, settings_fingerprint, why_not_alike
from weaklink.results.result import Problem, Result
from weaklink.results.run import Run
from weaklink.results.sample import Outcome
from weaklink.results.statistics import Estimate
from weaklink.results.summary import CaseRecord, Noise, estimate, summarise
from weaklink.results.tables import FORMAT_VERSION
from weaklink.results.timing import Timing
from weaklink.sampling.publish import publish
from weaklink.scenario.case import Case
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario
from weaklink.tools.host_facts import HostFacts

_RESUMABLE = ("scenario", "validation")


@dataclass(frozen=True)
class RunOptions:
    kind: Kind = "scenario"
    command: Sequence[str] = ()  # what repeats the run
    out: Path | None = None
    resume: bool = False
    jobs: int | None = None  # by default, one for each free core
    shard: Shard = WHOLE
    build: str | None = None  # the OpenVPN under test
    slow_motion: int = 1
    budget_seconds: float = math.inf


@dataclass
class Recording:
    scenario: Scenario
    catalogue: Catalogue
    options: RunOptions
    store: storing.Store
    facts: Facts
    records: dict[Case, CaseRecord]
    timings: list[Timing] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._noise = Noise(self.records.values())
        self._withheld: set[Case] = set()
        self._later_host: LaterHost | None = None

    def predict(self, case: Case) -> Prediction:
        return predict(case, self.catalogue)

    def request(self, case: Case) -> SampleRequest:
        return SampleRequest(self.predict(case), self.scenario.seconds, self.options.build, self.options.slow_motion)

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
        # A case whose rate was withheld in one turn has a figure all the same, if another turn gave one.
        if outcome.problem and not (isinstance(outcome.problem, Withheld) and record.samples):
            record.problem, record.reason = _problem_of(outcome.problem), without_home(str(outcome.problem))
            self.store.put_cases([record])
            if isinstance(outcome.problem, Withheld):
                self._withheld.add(case)
            else:
                self._withheld.discard(case)
        elif not outcome.problem and case in self._withheld:
            self._withheld.remove(case)
            record.problem = record.reason = None
            self.store.put_cases([record])

    def keep_timings(self, timings: Sequence[Timing]) -> None:
        self.store.add_timings(timings)
        self.timings += timings

    def save_facts(self) -> None:
        """Call this after changing `facts`."""
        self.store.put_facts(self.facts)

    def describe_lab(self, lab: Observer) -> None:
        """A run that is resumed on another host keeps the first one's facts, and adds these."""
        facts, host, tools = self.facts, lab.host_facts, lab.tools(self.options.build)
        if not any(record.samples for record in self.records.values()) or not facts.tools.openvpn:
            facts.host, facts.tools = host, tools
        elif not is_same_host(facts.host, host):
            self._check_no_rate_is_the_hosts(host)
            known = [each for each in facts.later_hosts or () if is_same_host(each.host, host)]
            self._later_host = known[0] if known else LaterHost(storing.now(), host, tools, {})
            if not known:
                facts.later_hosts = [*(facts.later_hosts or ()), self._later_host]
                resumed = facts.model_copy(update={"host": host, "tools": tools})
                facts.warnings = [*facts.warnings, "It was resumed on another host.", *differences(facts, resumed)]
        self.save_facts()

    def _check_no_rate_is_the_hosts(self, host: HostFacts) -> None:
        if any(not case.emulated or case.traffic == "ping" for case in self.records):
            raise InputError(
                f"{self.store.folder} was begun on another host ({_named(self.facts.host)}; this is {_named(host)}). "
                "Its figures for cpu: host or for ping are that host's own. Resume it there, or start anew."
            )

    def keep_calibration(self, costs: Mapping[str, HostCost]) -> None:
        (self._later_host or self.facts).calibration.update(costs)
        self.save_facts()

    def result(self, case: Case) -> Result:
        return summarise(self.records[case], self._noise, self.facts.scenario)

    def speed(self, case: Case) -> Estimate | None:
        return estimate(record, self._noise) if (record := self.records[case]).samples else None

    def run(self) -> Run:
        return Run(self.store.folder, self.facts, list(map(self.result, self.records)), self.timings)


def _named(host: HostFacts) -> str:
    return f"{host.cpu}, {host.cores} cores, Linux {host.kernel}"


def _problem_of(error: WeaklinkError) -> Problem:
    if isinstance(error, Unsupported):
        return "unsupported"
    return "broken" if isinstance(error, BrokenPath) else "failed"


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
    scenario: Scenario, options: RunOptions, labs: Labs | None, cases: Mapping[int, Case] | None = None
) -> Iterator[Recording]:
    """With these of the scenario's cases, by default its shard. However the block ends, what it kept is published."""
    earlier = _run_to_resume(scenario, options) if options.resume else None
    # A run ends with the shipped profiles that it began with, whatever a later release made of them.
    catalogue = Catalogue(scenario.cases, scenario.files, earlier.facts.profiles if earlier else None)
    facts = _first_facts(scenario, options, catalogue)
    if earlier:
        _check_alike(earlier, facts)
    if options.out and not earlier:
        options = replace(options, out=unused_folder(options.out, resumable=options.kind in _RESUMABLE))
    stored: list[CaseRecord] = []
    with interruption.deferred():
        if labs:
            facts.build = replace(labs.build(options.build), name=options.build and without_home(options.build))
        if earlier and labs:
            _check_build(earlier, facts, labs)
            stored = storing.read_records(earlier.folder)
            facts, records = earlier.facts, list(map(_without_failure, stored))
            opening = storing.reopen_store(earlier.folder, records)
        else:
            chosen = shard_cases(scenario, options.shard) if cases is None else cases
            records = [case_record(case_id, case, catalogue, options.build) for case_id, case in chosen.items()]
            name = f"gate-{scenario.name}" if options.kind == "gate" else scenario.name
            opening = storing.create_store(options.out or fresh_folder(name), facts, records)
        with opening as store:
            recording = Recording(scenario, catalogue, options, store, facts, {each.case: each for each in records})
            try:
                yield recording
            except InputError:  # only a lab can tell that this is another host, and a refusal must change nothing
                store.put_cases(stored)
                raise
            except (Interrupted, HostError) as error:
                with suppress(WeaklinkError):
                    publish(recording.run())
                raise type(error)(f"{error} {_what_is_kept(recording)}{_how_to_go_on(recording)}") from None
            try:
                publish(recording.run())
            except WeaklinkError as error:
                command = shlex.join(["weaklink", "report", str(store.folder), "--out", REPORT])
                raise type(error)(f"{error} {_what_is_kept(recording)} For the report, run: {command}") from None


def _first_facts(scenario: Scenario, options: RunOptions, catalogue: Catalogue) -> Facts:
    sampling = scenario.seconds, scenario.repeats, scenario.precision, scenario.min_mbit_s
    payloads = {name: each.digest for name, each in catalogue.payloads.items() if name in scenario.files}
    configs = {
        scenario.key_of(part): ConfigFacts(
            sorted(versions_with_offload(config.offload_blockers)),
            config.effect.negotiable,
            [case.settings() for case in part.cases] if part.is_site else [],
        )
        for part in scenario.parts
        if (config := whole(part.config))
    }
    return Facts(
        format_version=FORMAT_VERSION,
        kind=options.kind,
        started_at=storing.now(),
        command=without_homes(options.command),
        scenario=ScenarioFacts(
            scenario.name,
            without_home(scenario.description),
            without_home(scenario.text),
            without_homes(scenario.overrides.as_settings()),
            list(scenario.listed),
            *sampling,
            settings_fingerprint(scenario.cases, sampling, payloads),
        ),
        shard=options.shard,
        profiles={cpu.name: without_home(cpu.text) for cpu in catalogue.with_parents()},
        cpu_titles={cpu.name: cpu.title for cpu in catalogue.cpus.values()},
        constants=constants_fingerprint(),
        config_notes=scenario.config_notes,
        configs=configs or None,
    )


def samples_taken(scenario: Scenario, options: RunOptions) -> dict[Case, int]:
    """Returns those of the run that would be resumed, or refuses as `open_run` would. It changes nothing."""
    if not options.resume:
        if options.out:
            unused_folder(options.out, resumable=True)
        return {}
    earlier = _run_to_resume(scenario, options)
    _check_alike(
        earlier, _first_facts(scenario, options, Catalogue(scenario.cases, scenario.files, earlier.facts.profiles))
    )
    return {row.case: row.samples for row in earlier.rows}


def _check_alike(earlier: Run, facts: Facts) -> None:
    if why := why_not_alike(earlier.facts, facts):
        raise InputError(f"{earlier.folder} and this run cannot be joined: {why}. {_cure(earlier)}")


def _cure(earlier: Run) -> str:
    return f"It began as `{shlex.join(['weaklink', *earlier.facts.command])}`. Repeat that, or start a new run."


def _check_build(earlier: Run, facts: Facts, labs: Labs) -> None:
    old, new = earlier.facts.build, facts.build
    if old and new and old.fingerprint != new.fingerprint:  # a stock image may have been built anew
        facts.tools = labs.stock_tools()
    if not (old and new and old.backend == new.backend and is_same_build(earlier.facts, facts)):
        raise InputError(f"{earlier.folder} was measured with another backend or OpenVPN build. {_cure(earlier)}")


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
    folder = (options.out and options.out.expanduser()) or max((path.parent for path in stored), default=None)
    if folder is None:
        raise InputError(f"There is no run of {scenario.name} under results/. Name its folder with --out.")
    earlier = storing.read_run(folder)
    if (earlier.facts.shard, earlier.facts.kind) != (options.shard, options.kind):
        raise InputError(f"{folder} was started by another command, or with another --shard. Repeat that one.")
    return earlier
