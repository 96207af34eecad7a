"""Goes through a gate's files. Each change ends as a verdict, or as a matchup for the lab; none is passed over."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from weaklink.answers.gate import objections, stored_base
from weaklink.answers.gate.counterparts import paired_instances, paired_parts
from weaklink.answers.gate.objections import THE_CONFIG
from weaklink.answers.gate.sides import NEW, Entrant, GatedFile, Inputs, Matchup, NoBase, Side, Terms, UnreadConfig
from weaklink.answers.gate.variants import BUFFERS_UNTESTED, buffers_differ, overridden_settings, variants
from weaklink.configs.config import Config, whole
from weaklink.configs.grammar import Instance
from weaklink.configs.reading import config_of
from weaklink.errors import InputError, Unreadable
from weaklink.reach import original, short_name
from weaklink.results.result import Result
from weaklink.results.run import Run
from weaklink.results.verdict import FAILED, INCONCLUSIVE, PASS, SKIPPED, CaseVerdict
from weaklink.scenario.case import Case, label, varying
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.matching import Matching, match
from weaklink.scenario.parts import Part, listed_in

_USUAL_AXES = ("cpu", "cipher")
_NOTHING_CHANGED = "no change that affects speed"


@dataclass
class Agenda:
    entries: list[Matchup | CaseVerdict] = field(default_factory=list)  # in the order of the files
    changes: dict[str, list[str]] = field(default_factory=dict)  # each, with the files that have it
    warnings: dict[str, list[str]] = field(default_factory=dict)  # likewise
    sources: dict[str, str] = field(default_factory=dict)  # of each changed setting

    @property
    def matchups(self) -> list[Matchup]:
        return [each for each in self.entries if isinstance(each, Matchup)]


def agenda_for(inputs: Inputs, terms: Terms, *, builds_differ: bool) -> Agenda:
    agenda = Agenda()
    for file in inputs.files:
        remark = f"renamed from {file.renamed_from}" if file.renamed_from else ""
        _Scope(agenda, inputs, terms, builds_differ, file.name, remark).add_file(file)
    return agenda


def no_base_from(error: InputError) -> NoBase:
    """A base that is wrong in itself never worked. One that is only missing, or foreign to weaklink, may have."""
    if isinstance(error, Unreadable):
        return NoBase(f"the base cannot be read: {error}".removesuffix("."), is_certain=False)
    return NoBase(f"the base was broken ({str(error).split('. ')[0].removesuffix('.')})")


@dataclass(frozen=True)
class _Scope:
    """Adds to the agenda under the name of one file, and of one instance in it."""

    agenda: Agenda
    inputs: Inputs
    terms: Terms
    builds_differ: bool
    file: str
    remark: str = ""
    instance: str = ""

    def add_file(self, file: GatedFile) -> None:
        side, base = file.candidate, file.base
        if side and isinstance(base, Run):
            self._against_run(base, side)
        elif side and isinstance(base, NoBase):
            for part in side.scenario.parts:
                self._of_part(part)._every_instance_alone(side, part, base)
        elif side and isinstance(base, Side):
            for old, new in paired_parts(base.scenario, side.scenario, self.inputs.renames):
                self._of_part(new or old, old)._add_parts(base, old, side, new)
        elif isinstance(base, NoBase):
            self._say(CaseVerdict(THE_CONFIG, PASS if base.is_certain else INCONCLUSIVE, base.why, about="file"))

    def _of_part(self, part: Part | None, before: Part | None = None) -> "_Scope":
        """A site goes by its config's name."""
        if not (part and part.is_site and part.config):
            return self
        name, earlier = short_name(part.config.path), before and before.config and short_name(before.config.path)
        is_renamed = original(part.config.path) in self.inputs.renames
        return replace(self, file=name, remark=f"renamed from {earlier}" if is_renamed and earlier else "")

    def _of_instance(self, instance: Instance, *configs: Config) -> "_Scope":
        has_several = any(len(config.document.contents.instances) > 1 for config in configs)
        return replace(self, instance=instance.name) if has_several else self

    def _add_parts(self, base: Side, old: Part | None, side: Side, new: Part | None) -> None:
        if not new:
            assert old
            if old.is_site and old.config and not original(old.config.path).exists():
                self._say(CaseVerdict(THE_CONFIG, PASS, "removed", about="file"))
            else:
                self._missing(old.cases, varying(case.settings() for case in old.cases))
        elif not old:
            self._every_instance_alone(side, new, NEW)
        elif isinstance(old.config, UnreadConfig):
            self._every_instance_alone(side, new, old.config.instead)
        elif (before := whole(old.config)) and (after := whole(new.config)):
            for earlier, instance in paired_instances(before, after):
                scope = self._of_instance(instance or earlier or after.instance, before, after)
                scope._add_instances(base, old, earlier, side, new, instance)
        elif self._has_no_config_before(side, new):
            self._compare(base, old, side, new)

    def _add_instances(
        self, base: Side, old: Part, earlier: Instance | None, side: Side, new: Part, instance: Instance | None
    ) -> None:
        if not instance:
            self._say(CaseVerdict(THE_CONFIG, PASS, "removed", about="file"))
            return
        if earlier and not (earlier.is_enabled or instance.is_enabled) and _is_idle(earlier, new, instance):
            return
        if not (after := self._read(new, instance)):
            return
        if not earlier:
            self._object(objections.without_a_config_before(after))
            self._alone(side, replace(new, config=after), NEW, warn_of_lines=False)
            return
        try:
            before = _config_of(old, earlier)
        except InputError as error:
            self._alone(side, replace(new, config=after), no_base_from(error))
            return
        self._warn_of(after)
        count = len(self.agenda.entries)
        if not self._object(objections.unknown_settings(before, after)):
            self._object(objections.of_characters(before, after))
            self._object(objections.of_changes(before, after, overridden_settings(before, after, old, new)))
            self._compare(base, replace(old, config=before), side, replace(new, config=after))
        if len(self.agenda.entries) == count:
            self._say(CaseVerdict(THE_CONFIG, PASS, _NOTHING_CHANGED, about="config"))

    def _read(self, part: Part, instance: Instance) -> Config | None:
        try:
            return _config_of(part, instance)
        except InputError as error:
            self._object([objections.untested(str(error).removesuffix("."))])
            return None

    def _configs_of(self, part: Part) -> Iterator[tuple["_Scope", Config]]:
        """Yields the instances that run: the enabled ones, or else the one that stands for the file."""
        if config := whole(part.config):
            for instance in config.document.contents.instances:
                scope = self._of_instance(instance, config)
                if (instance.is_enabled or instance is config.instance) and (found := scope._read(part, instance)):
                    yield scope, found

    def _every_instance_alone(self, side: Side, part: Part, why: NoBase) -> None:
        if not part.config:
            self._alone(side, part, why)
        for scope, config in self._configs_of(part):
            scope._alone(side, replace(part, config=config), why)

    def _alone(self, side: Side, part: Part, why: NoBase, *, warn_of_lines: bool = True) -> None:
        if config := whole(part.config):
            self._warn_of(config)
            if self._object(objections.unknown_settings(None, config)):
                return
            self._object(objections.of_characters(None, config))
            if warn_of_lines and (lines := objections.untried_lines(config)):
                self._warn(f"These may affect speed, and were not tested: {lines}")
        if not why.is_certain and self._object([objections.untested(why.why)]):
            return
        cases = part.cases
        axes = varying(case.settings() for case in cases)
        reason = why.why if why.is_certain else "its base is unknown"
        for case in cases:
            self._match(self._name(case, axes), Entrant(side, case), None, cases, f"{reason}, so it only had to run")

    def _has_no_config_before(self, side: Side, part: Part) -> bool:
        """Objects to all that a base without a config leaves open. Returns whether the cases are known."""
        are_known = True
        for scope, config in self._configs_of(part):
            scope._warn("The base has no OpenVPN config, so changed directives cannot be listed")
            scope._warn_of(config)
            are_known &= not scope._object(objections.unknown_settings(None, config))
            scope._object([*objections.of_characters(None, config), *objections.without_a_config_before(config)])
            if part.config and config.settings != part.config.settings:
                scope._object([objections.untested("the base has no such instance to compare it with")])
        return are_known

    def _compare(self, base: Side, old: Part, side: Side, new: Part) -> None:
        before, after = old.cases, new.cases
        matching = self._matching(before, after, [*listed_in(old.grids), *listed_in(new.grids)])
        can_skip = old.config and new.config and not (self.builds_differ or side.scenario.min_mbit_s)
        for i, j in matching.pairs:
            is_alike = base.foundation_of(before[i]) == side.foundation_of(after[j]) and not self.builds_differ
            for each in variants(old, before[i], new, after[j], only_settings_differ=is_alike):
                if not (can_skip and is_alike and each.base == each.candidate):
                    name = self._name(each.candidate, matching.axes, each.base) + each.label
                    self._match(name, Entrant(side, each.candidate), Entrant(base, each.base), after, each.remark)
                if each.change:
                    self.agenda.changes.setdefault(each.change, []).append(self.file)
        for case in (after[j] for j in matching.only_second):
            self._match(self._name(case, matching.axes), Entrant(side, case), None, after, "new, so it only had to run")
        self._missing([before[i] for i in matching.only_first], matching.axes)

    def _against_run(self, run: Run, side: Side) -> None:
        scenario, rows = side.scenario, run.by(self.terms.metric).rows
        if not all([self._of_part(part)._has_no_config_before(side, part) for part in scenario.parts]):  # noqa: C419
            return
        if config := whole(scenario.config):
            self._object(objections.of_offload(run.facts.offload_versions or (), config))
        if any(not row.case.emulated for row in rows):
            self._warn("Figures for cpu: host move with the host's load, so a stored one is a weak base")
        matching = self._matching(
            [row.case for row in rows], scenario.cases, [*run.facts.scenario.listed, *scenario.listed]
        )
        gives_delay = all(part.sets("link_delay") for part in scenario.parts)
        if not gives_delay and any(buffers_differ(rows[i].case, scenario.cases[j]) for i, j in matching.pairs):
            self._object([objections.untested(BUFFERS_UNTESTED)])
        for row, j in [*((rows[i], j) for i, j in matching.pairs), *((None, j) for j in matching.only_second)]:
            entrant = Entrant(side, scenario.cases[j])
            name = self._name(entrant.case, matching.axes, row.case if row else None)
            if not why_impossible(entrant.case) and (why := stored_base.why_it_cannot_judge(run, row, entrant)):
                self._say(CaseVerdict(name, INCONCLUSIVE, why, about="file"))
            elif row and row.speed:
                self._match(name, entrant, row, scenario.cases)
            else:
                reason = "the base did not work" if row else "new"
                self._match(name, entrant, None, scenario.cases, f"{reason}, so it only had to run")
        self._missing([rows[i].case for i in matching.only_first], matching.axes)

    def _matching(self, before: Sequence[Case], after: Sequence[Case], listed: Sequence[str]) -> Matching:
        matching = match(before, after, listed)
        for change in matching.changes_in_words():
            self.agenda.changes.setdefault(change, []).append(self.file)
        self.agenda.sources |= matching.sources
        return matching

    def _match(
        self, name: str, candidate: Entrant, base: Entrant | Result | None, among: Sequence[Case], remark: str = ""
    ) -> None:
        """Leaves it to the lab, unless the verdict is plain. `among` are all the candidate's cases."""
        has_worked = base and not why_impossible(base.case)
        if reason := why_impossible(candidate.case):
            is_one_of_many = not all(map(why_impossible, among))
            verdict = FAILED if has_worked else SKIPPED if is_one_of_many else INCONCLUSIVE if base else FAILED
            self._say(CaseVerdict(name, verdict, reason))
        elif base and not has_worked:
            self._match(name, candidate, None, among, "the base did not work, so it only had to run")
        elif base and (candidate.case.traffic == "ping") != (base.case.traffic == "ping"):
            self._say(CaseVerdict(name, FAILED, "a round trip cannot be compared with a rate"))
        else:
            remarks = "; ".join(filter(None, (self.remark, remark)))
            self.agenda.entries.append(Matchup(self.file, self._within(name), candidate, base, remarks))

    def _missing(self, cases: Iterable[Case], axes: Sequence[str]) -> None:
        for case in (case for case in cases if not why_impossible(case)):
            self._say(CaseVerdict(self._name(case, axes), FAILED, "it is missing from the candidate"))

    def _name(self, case: Case, axes: Sequence[str], base: Case | None = None) -> str:
        known = {name: value for name, value in case.settings().items() if value is not None}
        return label((base.settings() if base else {}) | known, axes or _USUAL_AXES)

    def _within(self, name: str) -> str:
        if not self.instance:
            return name
        return f"instance {self.instance}" if name == THE_CONFIG else f"instance {self.instance}: {name}"

    def _say(self, verdict: CaseVerdict) -> None:
        note = "; ".join(filter(None, (self.remark, verdict.note)))
        self.agenda.entries.append(replace(verdict, file=self.file, case=self._within(verdict.case), note=note))

    def _object(self, found: Iterable[CaseVerdict]) -> bool:
        """Returns whether any stands. The others have been accepted, and become warnings."""
        stands = False
        for each in found:
            if each.about in self.terms.accepted:
                self._warn(f"Accepted: {each.note}")
            else:
                self._say(each)
                stands = True
        return stands

    def _warn(self, warning: str) -> None:
        self.agenda.warnings.setdefault(warning, []).append(self.file)

    def _warn_of(self, config: Config) -> None:
        for warning in config.gathered.warnings:
            self._warn(warning[0].upper() + warning[1:] if warning.startswith("the ") else warning)
        for note in config.gathered.notes:
            self._warn(note.removesuffix("."))


def _config_of(part: Part, instance: Instance) -> Config:
    config = whole(part.config)
    assert config
    return config if instance is config.instance else config_of(config.document, instance.name)


def _is_idle(earlier: Instance, new: Part, instance: Instance) -> bool:
    """Says whether a disabled instance is unchanged and incomplete, as OpenWrt's example `custom_config` is."""
    before, after = ([(line.name, line.arguments) for line in each.directives] for each in (earlier, instance))
    if before != after or ((config := whole(new.config)) and config.instance is instance):
        return False
    try:
        return bool(_config_of(new, instance).gathered.missing)
    except InputError:
        return True
