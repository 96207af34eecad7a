"""Goes through a gate's files, sites and instances. Each change ends on the agenda; none is passed over."""

from dataclasses import dataclass, field, replace

from weaklink.answers.gate import instances, objections, stored_base
from weaklink.answers.gate.agenda import Agenda, Heading, case_name
from weaklink.answers.gate.counterparts import paired_instances, paired_parts
from weaklink.answers.gate.far_ends import Endpoint, connected
from weaklink.answers.gate.objections import THE_CONFIG
from weaklink.answers.gate.sides import (
    NEW,
    Entrant,
    GatedFile,
    Inputs,
    NoBase,
    Piece,
    Side,
    Terms,
    UnreadConfig,
    no_base_from,
)
from weaklink.answers.gate.variants import overridden_settings, variants
from weaklink.configs.config import Config, whole
from weaklink.errors import InputError
from weaklink.reach import original, short_name
from weaklink.results.run import Run
from weaklink.results.verdict import INCONCLUSIVE, PASS, CaseVerdict
from weaklink.scenario.case import varying
from weaklink.scenario.parts import listed_in


def agenda_for(inputs: Inputs, terms: Terms, *, builds_differ: bool) -> Agenda:
    agenda, walk = Agenda(terms, builds_differ), _Walk(inputs)
    for file in inputs.files:
        walk.add_file(
            Heading(agenda, file.name, f"renamed from {file.renamed_from}" if file.renamed_from else ""), file
        )
    walk.add_waiting()
    places = {name: index for index, name in enumerate(dict.fromkeys(walk.files))}
    agenda.entries.sort(key=lambda entry: places[entry.file])
    return agenda


@dataclass(frozen=True)
class _Waiting:
    """An instance's cases depend on its server, which may be in a later file."""

    end: Endpoint
    old: Piece | NoBase
    new: Piece

    @property
    def is_running(self) -> bool:
        return self.end.after.instance.is_enabled or self.end.after is self.new.part.config


@dataclass
class _Walk:
    inputs: Inputs
    files: list[str] = field(default_factory=list)  # and sites, in their order
    waiting: list[_Waiting] = field(default_factory=list)

    def add_waiting(self) -> None:
        running = {
            (each.end.heading.file, each.end.heading.instance): each.end for each in self.waiting if each.is_running
        }
        servers = [end for end in running.values() if "server" in (end.before.side, end.after.side)]
        for each in self.waiting:
            for end in connected(each.end, servers if each.is_running else []):
                if isinstance(each.old, Piece):
                    _add_cases(end.heading, each.old.with_config(end.before), each.new.with_config(end.after))
                else:
                    _add_to_run(end.heading, each.new.with_config(end.after), each.old)
            each.end.heading.pass_if_silent()

    def add_file(self, heading: Heading, file: GatedFile) -> None:
        side, base = file.candidate, file.base
        parts = [part for each in (side, base) if isinstance(each, Side) for part in each.scenario.parts]
        self.files += [file.name, *(instances.of_site(heading, part).file for part in parts)]
        if side and isinstance(base, Side):
            self._add_parts(heading, base, side)
        elif side and isinstance(base, Run):
            stored_base.add_against(heading, base, side)
        elif side and isinstance(base, NoBase):
            for part in side.scenario.parts:
                self._add_without_base(instances.of_site(heading, part), Piece(side, part), base)
        elif isinstance(base, NoBase):
            heading.settle(CaseVerdict(THE_CONFIG, PASS if base.is_certain else INCONCLUSIVE, base.why, about="file"))

    def _add_parts(self, of_file: Heading, base: Side, side: Side) -> None:
        for old, new in paired_parts(base.scenario, side.scenario, self.inputs.renames):
            if old and new:
                heading = instances.of_site(of_file, new)
                if new.is_site and new.config and (earlier := self.inputs.renames.get(original(new.config.path))):
                    heading = replace(heading, remark=f"renamed from {short_name(earlier)}")
                self._add_pieces(heading, Piece(base, old), Piece(side, new))
            elif new:
                self._add_without_base(instances.of_site(of_file, new), Piece(side, new), NEW)
            elif old and old.is_site and old.config and not original(old.config.path).exists():
                instances.of_site(of_file, old).removed()
            elif old:
                instances.of_site(of_file, old).missing(old.cases, varying(case.settings() for case in old.cases))

    def _add_without_base(self, heading: Heading, piece: Piece, why: NoBase) -> None:
        """A config that is only new to the scenario is also held against its own earlier self."""
        self._add_alone(heading, piece, why)
        if piece.part.config and (earlier := self.inputs.earlier_configs.get(piece.part.config.path)):
            self._add_pieces(heading, piece.with_config(earlier), piece)

    def _add_pieces(self, heading: Heading, old: Piece, new: Piece) -> None:
        if isinstance(old.part.config, UnreadConfig):
            self._add_alone(heading, new, old.part.config.instead)
        elif (before := whole(old.part.config)) and (after := whole(new.part.config)):
            self._add_instances(heading, old, before, new, after)
        elif instances.is_known_with_no_config_before(heading, new.part):
            _add_cases(heading, old, new)

    def _add_instances(self, of_file: Heading, old: Piece, before: Config, new: Piece, after: Config) -> None:
        for earlier, instance in paired_instances(before, after):
            heading = instances.of_instance(of_file, instance or earlier or after.instance, before, after)
            if not instance:
                heading.removed()
                continue
            is_idle = earlier and instances.is_idle(earlier, after, instance)
            if is_idle or not (config := instances.read_or_object(heading, after, instance)):
                continue
            if not earlier:  # to the file, these are added lines
                heading.object(objections.without_a_config_before(config))
                self._add_instance_alone(heading, new, config, NEW)
                continue
            try:
                earlier_config = instances.with_instance(before, earlier)
            except InputError as error:
                self._add_instance_alone(heading, new, config, no_base_from(error))
            else:
                self._add_configs(heading, old, earlier_config, new, config)

    def _add_configs(self, heading: Heading, old: Piece, before: Config, new: Piece, after: Config) -> None:
        if instances.is_known(heading, before, after):
            heading.object(objections.of_changes(before, after, overridden_settings(before, after, old.part, new.part)))
            heading.object(objections.of_moved_client_files(before, after, self.inputs.renames))
            self.waiting.append(_Waiting(Endpoint(heading, before, after), old, new))

    def _add_alone(self, of_file: Heading, piece: Piece, why: NoBase) -> None:
        if not piece.part.config and _may_only_run(of_file, why):
            _add_to_run(of_file, piece, why)
        for heading, config in instances.running(of_file, piece.part):
            if lines := objections.untried_lines(config):
                heading.warn(f"These may affect speed, and were not tested: {lines}")
            self._add_instance_alone(heading, piece, config, why)

    def _add_instance_alone(self, heading: Heading, piece: Piece, config: Config, why: NoBase) -> None:
        if instances.is_known(heading, None, config) and _may_only_run(heading, why):
            self.waiting.append(_Waiting(Endpoint(heading, config, config), why, piece))


def _may_only_run(heading: Heading, why: NoBase) -> bool:
    return why.is_certain or not heading.object([objections.untested(why.why)])


def _add_cases(heading: Heading, old: Piece, new: Piece) -> None:
    before, after = old.part.cases, new.part.cases
    matching = heading.matched(before, after, [*listed_in(old.part.grids), *listed_in(new.part.grids)])
    # A scenario with no config is there to be measured. Two configs with the same settings would be one case twice.
    can_skip = old.part.config and new.part.config and not new.side.scenario.min_mbit_s
    for base, case in ((before[i], after[j]) for i, j in matching.pairs):
        is_alike = old.side.foundation_of(base) == new.side.foundation_of(case) and not heading.agenda.builds_differ
        for each in variants(old.part, base, new.part, case, only_settings_differ=is_alike):
            if not (can_skip and is_alike and each.base == each.candidate):
                name = case_name(each.candidate, matching.axes, each.base) + each.label
                entrants = Entrant(new.side, each.candidate), Entrant(old.side, each.base)
                heading.must_keep_up(name, *entrants, after, each.remark)
            if each.change:
                heading.under_test(each.change)
    for case in (after[j] for j in matching.only_second):
        heading.must_run(case_name(case, matching.axes), Entrant(new.side, case), after, NEW.why)
    heading.missing([before[i] for i in matching.only_first], matching.axes)


def _add_to_run(heading: Heading, piece: Piece, why: NoBase) -> None:
    cases, reason = piece.part.cases, why.why if why.is_certain else "its base is unknown"
    axes = varying(case.settings() for case in cases)
    for case in cases:
        heading.must_run(case_name(case, axes), Entrant(piece.side, case), cases, reason)
