"""Measures a config as it stands, then the changes worth trying, and gives the winners as an edit that works."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from weaklink.answers.offload import offload_advice
from weaklink.configs.changes import Change, changed, changes_for_latency, changes_worth_trying, proved, smaller_packets
from weaklink.configs.config import Config, whole
from weaklink.configs.document import Document
from weaklink.configs.editing import Edit, can_edit
from weaklink.cpu.predict import Catalogue
from weaklink.errors import Exit, Unsupported, WeaklinkError
from weaklink.measure.labs import Labs
from weaklink.measure.sampler import open_samplers
from weaklink.report import advice as report
from weaklink.results.advice import BoxAdvice, TriedChange
from weaklink.results.metrics import LATENCY
from weaklink.results.result import Result
from weaklink.results.run import Run
from weaklink.sampling.recording import RunOptions, open_run
from weaklink.scenario import values
from weaklink.scenario.case import Case
from weaklink.scenario.feasibility import only_case
from weaklink.scenario.load import Scenario
from weaklink.workflows.advise.search import ChangeSearch, best_of_each_kind

_BASE_SAMPLES = 3
_SAVING_CPU = ("cipher", "fast_io", "tunnels")  # the kinds of change that do nothing for a full link
_CURES = {"cipher": "cipher", "auth": "cipher", "compression": "compression"}  # the kind of change, by weakness
_WITHOUT_FAST_IO = (2, 7)


@dataclass(frozen=True)
class Advised:
    run: Run
    advice: BoxAdvice
    edited: Document | None

    @property
    def exit_code(self) -> Exit:
        """A broken path that it cures, or a change that this host cannot try, is part of the advice."""
        rows = [row for row in self.run.rows if row.problem not in ("broken", "unsupported")]
        return replace(self.run, rows=rows).exit_code


@dataclass
class _Found:
    """All that was tried, and what of it is advised."""

    tried: list[tuple[Change, TriedChange]] = field(default_factory=list)
    advised: list[Change] = field(default_factory=list)
    combined: list[TriedChange] = field(default_factory=list)
    call: Result | None = None


def advise(scenario: Scenario, box_version: tuple[int, ...] | None, options: RunOptions, labs: Labs) -> Advised:
    """`box_version` is that of the box's OpenVPN; by default it is taken to be the lab's."""
    asked, config = only_case(scenario.cases), whole(scenario.config)
    base = replace(asked, call=False)
    cpu = Catalogue([base], scenario.files).cpus.get(base.cpu)
    changes = _workable(config, list(changes_worth_trying(base, config, cpu.cores if cpu else os.cpu_count() or 1)))
    cases = [base, *(changed(base, [change]) for change in changes)]
    brief = replace(scenario, name=f"advise-{scenario.name}", cases=cases, repeats=1)
    with open_run(brief, options, labs, cases={}) as recording:
        with open_samplers(labs, list(map(recording.predict, cases)), options.jobs) as samplers:
            search = ChangeSearch(recording, samplers)
            search.measure("As it stands", {base: _BASE_SAMPLES})
            if (box_version or values.version(str(recording.facts.tools.openvpn))) >= _WITHOUT_FAST_IO:
                changes = [change for change in changes if change.kind != "fast_io"]
            found = _for_throughput(search, base, changes) if search.result(base).speed else _cure(search, base)
            if search.result(base).speed and (asked.call or search.result(base).bottleneck == "link"):
                _for_latency(search, replace(base, call=True), config, found)
        current = recording.result(base)
        for change, entry in found.tried:
            _add_edits(entry, change, config)
            entry.kind, entry.advised = change.kind, change in found.advised
        edit, after = (config and proved(config, found.advised)) or (None, None)
        recording.facts.advice = advice = BoxAdvice(
            current=current,
            changes=sorted((entry for _, entry in found.tried), key=lambda entry: -(entry.ratio or 0)),
            combined=found.combined,
            call=found.call,
            diff=edit.diff if edit else [],
            dco=offload_advice(after or config, cpu, current) if config else None,
        )
        steps = [(entry, change.by_hand if edit else entry.edits) for change, entry in found.tried if entry.advised]
        recording.facts.findings = list(report.in_words(advice, cpu.title if cpu else base.cpu, steps))
        recording.save_facts()
    return Advised(recording.run(), advice, edit.document if edit else None)


def _workable(config: Config | None, changes: Sequence[Change]) -> list[Change]:
    """Less any whose edit would not take effect in this file. One that cannot be made there is given in words."""
    return [change for change in changes if not (config and can_edit(config, change.edit)) or proved(config, [change])]


def _for_throughput(search: ChangeSearch, base: Case, changes: Sequence[Change]) -> _Found:
    current = search.result(base)
    needed = {_CURES[setting] for setting in current.weaknesses}
    untried = [change for change in changes if current.bottleneck == "link" and change.kind in _SAVING_CPU]
    changes = [change for change in changes if change not in untried]
    tried = search.each(base, changes, "throughput")
    found = _Found(list(zip(changes, tried, strict=True)), list(best_of_each_kind(changes, tried, needed)))
    found.combined = search.together(base, found.advised)
    # A full link hides a cipher's cost, but not its weakness. The profile picks the one to take its place.
    if "cipher" in needed and (ciphers := [change for change in untried if change.kind == "cipher"]):
        best = max(ciphers, key=lambda change: search.recording.predict(changed(base, [change])).bits_s)
        entry = TriedChange(
            best.title, dict(best.settings), None, None, None, "the link is the limit", source="modelled"
        )
        found.tried.append((best, entry))
        found.advised.append(best)
    return found


def _cure(search: ChangeSearch, base: Case) -> _Found:
    """For a set-up that does not work as it stands."""
    current = search.result(base)
    is_broken = current.problem == "broken"
    cures = _workable(whole(search.recording.scenario.config), list(smaller_packets(base))) if is_broken else []
    for change, entry in zip(cures, search.each(base, cures, "throughput"), strict=True):
        if entry.mbit_s:
            return _Found([(change, replace(entry, beats_noise=True))], [change])
    error = Unsupported if current.problem == "unsupported" else WeaklinkError
    raise error(f"The config as it stands could not be measured: {current.note}")


def _for_latency(search: ChangeSearch, base: Case, config: Config | None, found: _Found) -> None:
    search.measure("With a call", {base: _BASE_SAMPLES})
    found.call = search.result(base)
    if LATENCY not in found.call.scores:
        return
    link = search.recording.predict(base).link_bits_s
    line = values.LinkRate(link["peer"] / 1e6, link["device"] / 1e6) if found.call.bottleneck == "link" else None
    changes = _workable(config, list(changes_for_latency(base, line)))
    tried = search.each(base, changes, "latency")
    advised = list(best_of_each_kind(changes, tried, set()))
    found.call = search.result(base)
    found.tried += zip(changes, tried, strict=True)
    # Larger buffers would undo the cure.
    found.advised = [*(each for each in found.advised if not (advised and each.kind == "buffers")), *advised]


def _add_edits(entry: TriedChange, change: Change, config: Config | None) -> None:
    steps = [f"The config: add `{' '.join(filter(None, line))}`" for line in change.edit.put.items()]
    if present := [name for name in change.edit.remove if config and config.effect.has(name)]:
        steps.append(f"The config: remove {', '.join(f'`{name}`' for name in present)}")
    if config and change.edit != Edit() and (proof := proved(config, [change])):
        steps, entry.diff = proof[0].steps, proof[0].diff
    entry.edits, entry.other_end = [*steps, *change.by_hand], change.other_end
