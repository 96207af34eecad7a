"""From a gate's inputs to its stored result, with a lab only if its agenda needs one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from weaklink import interruption
from weaklink.answers.gate import stored_base
from weaklink.answers.gate.agenda import Agenda, Heading
from weaklink.answers.gate.objections import lost_offload
from weaklink.answers.gate.sides import Entrant, Inputs, Terms
from weaklink.answers.gate.triage import agenda_for
from weaklink.errors import InputError, some_of
from weaklink.measure.labs import Labs
from weaklink.results.facts import Facts
from weaklink.results.folder import GATES_BASE, GATES_FURTHER_RUNS
from weaklink.results.likeness import differences, is_same_build
from weaklink.results.run import Run
from weaklink.results.verdict import CaseVerdict, GateResult
from weaklink.sampling.recording import Recording, RunOptions, open_run
from weaklink.scenario.load import Scenario
from weaklink.workflows.gate.contest import Contest
from weaklink.workflows.gate.runs import SEVERAL_FILES, open_runs


def gate(
    inputs: Inputs, base_build: str | None, options: RunOptions, labs: Labs, terms: Terms
) -> tuple[GateResult, Path]:
    _check_comparable(inputs, base_build, terms)
    agenda = agenda_for(inputs, terms, builds_differ=bool(base_build or options.build))
    lone = inputs.files[0].candidate if len(inputs.files) == 1 else None
    if not (matchups := agenda.matchups):
        with open_run(lone.scenario if lone else Scenario(SEVERAL_FILES, []), options, None, cases={}) as recording:
            return _concluded(recording, _result(agenda, {}, inputs, terms))
    with interruption.deferred(), ExitStack() as stack:
        bases = [each.base for each in matchups if isinstance(each.base, Entrant)]
        if bases:  # what is wrong with it must show before any folder is made
            labs.build(base_build)
        candidates, name = [each.candidate for each in matchups], "" if lone else SEVERAL_FILES
        new = open_runs(stack, candidates, options, labs, further=GATES_FURTHER_RUNS, name=name)
        first = new[candidates[0].side]
        of_base = replace(options, out=first.store.folder / GATES_BASE, build=base_build)
        old = open_runs(stack, bases, of_base, labs, further=GATES_BASE, name=name)
        verdicts = Contest(matchups, new, old, terms).decide(labs, options.jobs, base_build)
        stored = [file.base.facts for file in inputs.files if isinstance(file.base, Run)]
        compared = [
            (old[each.base.side], new[each.candidate.side]) for each in matchups if isinstance(each.base, Entrant)
        ]
        pairs = {(id(before), id(after)): (before.facts, after.facts) for before, after in compared}
        for before, after in [*pairs.values(), *((each, first.facts) for each in stored)]:
            _add_differences(Heading(agenda), before, after)
        return _concluded(first, _result(agenda, verdicts, inputs, terms))


def _check_comparable(inputs: Inputs, base_build: str | None, terms: Terms) -> None:
    for file in inputs.files:
        if isinstance(file.base, Run):
            stored_base.check_usable(file.base, terms.metric, has_base_build=bool(base_build))
        if (
            terms.metric.is_of_a_call
            and file.candidate
            and not all(each.call for each in file.candidate.scenario.cases)
        ):
            raise InputError("--metric needs a load beside the call, so it cannot take traffic: ping. Leave one out.")


def _concluded(recording: Recording, result: GateResult) -> tuple[GateResult, Path]:
    recording.facts.gate = result
    recording.save_facts()
    return result, recording.store.folder


def _add_differences(heading: Heading, before: Facts, after: Facts) -> None:
    """Adds what only the lab could tell of the two sides: their builds, tools and hosts."""
    for line in differences(before, after):
        heading.warn(line.removesuffix("."))
    old, new = ((facts.build and facts.build.name) or "stock" for facts in (before, after))
    change = f"OpenVPN build: {old} → {new}"
    if is_same_build(before, after) or change in heading.agenda.changes:
        return
    heading.under_test(change)
    heading.agenda.sources["OpenVPN build"] = "measured"
    if before.tools.has_offload and after.tools.has_offload is False:
        heading.object([lost_offload("its OpenVPN is built without it; `openvpn --version` no longer lists [DCO]")])


def _result(agenda: Agenda, verdicts: Mapping[int, CaseVerdict], inputs: Inputs, terms: Terms) -> GateResult:
    """`verdicts` are those of the agenda's matchups, by id."""
    cases = [each if isinstance(each, CaseVerdict) else verdicts[id(each)] for each in agenda.entries]
    has_several = len({case.file for case in cases} - {""}) > 1

    def lines(found: Mapping[str, Sequence[str]]) -> Iterator[str]:
        for line, files in found.items():
            names = some_of([name for name in dict.fromkeys(files) if name])
            yield f"{line} (for {names})" if names and has_several else line

    warnings = [*inputs.warnings, *(f"{line}." for line in lines(agenda.warnings))]
    changes, metric = list(lines(agenda.changes)), terms.metric.column
    return GateResult(
        terms.threshold_percent,
        cases,
        changes,
        warnings,
        agenda.sources,
        metric,
        inputs.commit,
        inputs.changed,
        list(agenda.assumptions),
    )
