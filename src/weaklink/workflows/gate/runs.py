"""The runs that hold a gate's samples: one for each side, unless its files are sampled in different ways."""

from collections.abc import Hashable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from weaklink.answers.gate.sides import Entrant, Side
from weaklink.measure.labs import Labs
from weaklink.sampling.recording import Recording, RunOptions, open_run
from weaklink.scenario.load import Scenario

SEVERAL_FILES = "repository"  # the name of such a gate's run


def open_runs(
    stack: ExitStack, entrants: Sequence[Entrant], options: RunOptions, labs: Labs, *, further: str, name: str = ""
) -> dict[Side, Recording]:
    """The first goes where `options` say. Others go into its folder, as `further` and a number."""
    groups: dict[Hashable, list[Entrant]] = {}
    ways = {side: _way_of_sampling(side) for side in dict.fromkeys(each.side for each in entrants)}
    for each in entrants:
        groups.setdefault(ways[each.side], []).append(each)
    recordings: dict[Side, Recording] = {}
    first: Path | None = None
    for number, group in enumerate(groups.values(), 1):
        chosen = replace(options, out=first / f"{further}-{number}") if first else options
        recording = stack.enter_context(open_run(_as_one_scenario(group, name), chosen, labs))
        first = first or recording.store.folder
        recordings |= dict.fromkeys((each.side for each in group), recording)
    return recordings


def _way_of_sampling(side: Side) -> Hashable:
    """Two files may mean different things by one name, such as box.yaml."""
    scenario, catalogue = side.scenario, side.catalogue
    profiles = {(cpu.name, cpu.text) for cpu in catalogue.with_parents(scenario.files)}
    payloads = {(name, each.digest) for name, each in catalogue.payloads.items() if name in scenario.files}
    return scenario.seconds, scenario.repeats, scenario.precision, scenario.min_mbit_s, frozenset(profiles | payloads)


def _as_one_scenario(group: Sequence[Entrant], name: str) -> Scenario:
    first, *others = (side.scenario for side in dict.fromkeys(each.side for each in group))
    joined = replace(first, name=name or first.name, cases=list(dict.fromkeys(each.case for each in group)))
    if not others:
        return joined
    files = {name: path for each in (first, *others) for name, path in each.files.items()}
    return replace(joined, description="", text="", config=None, parts=(), listed=(), files=files)
