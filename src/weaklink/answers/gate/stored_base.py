"""A stored run as a gate's base, and what it cannot say."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from weaklink.answers.gate import instances, objections
from weaklink.answers.gate.agenda import Heading, case_name
from weaklink.answers.gate.far_ends import Endpoint, connected, serves
from weaklink.answers.gate.sides import NEW, Entrant, Side
from weaklink.answers.gate.variants import BUFFERS_UNTESTED, buffers_differ
from weaklink.command_line import for_a_shell, without_option
from weaklink.configs.comparison import other_cipher_changes
from weaklink.configs.config import Config, whole
from weaklink.cpu.fingerprint import constants_fingerprint
from weaklink.errors import InputError
from weaklink.results.facts import WHOLE, ConfigFacts
from weaklink.results.likeness import differing_profiles
from weaklink.results.metrics import Metric
from weaklink.results.result import Result
from weaklink.results.run import Run
from weaklink.results.verdict import INCONCLUSIVE, CaseVerdict
from weaklink.scenario.case import Case
from weaklink.scenario.cpu_names import catalogue_files
from weaklink.scenario.feasibility import why_impossible
from weaklink.scenario.load import Scenario
from weaklink.scenario.parts import Part, listed_in

_HIDDEN_FROM_SETTINGS = ("disable-dco", "topology", "allow-compression", "cipher", "data-ciphers-fallback")
_WITHOUT_ITS_SERVER = (
    "its server decides its cipher or packet size, and a stored run has each site by itself. Use --base-ref"
)


def check_usable(run: Run, metric: Metric, *, has_base_build: bool) -> None:
    if has_base_build or run.facts.kind == "crypto" or not run.rows:
        raise InputError(f"{run.folder} is a stored run: it must hold measured cases, and takes no base build.")
    if metric.is_of_a_call and not any(row.case.call for row in run.rows):
        raise InputError(f"{run.folder} measured no call. Store a run with `call: true`.")


def add_against(heading: Heading, run: Run, side: Side) -> None:
    scenario, rows = side.scenario, {row.case: row for row in run.by(heading.agenda.terms.metric).rows}
    known = [
        instances.is_known_with_no_config_before(instances.of_site(heading, part), part) for part in scenario.parts
    ]
    if not all(known):
        return
    stored = {part: (run.facts.configs or {}).get(scenario.key_of(part)) for part in scenario.parts}
    _object_to_configs(heading, stored)
    if any(not case.emulated for case in rows):
        heading.warn("Figures for cpu: host move with the host's load, so a stored one is a weak base")

    def add_cases(own: Heading, before: Sequence[Case], parts: Sequence[Part], listed: Sequence[str]) -> None:
        cases = list(dict.fromkeys(case for part in parts for case in part.cases))
        matching = own.matched(before, cases, listed)
        pairs = [(before[i], cases[j]) for i, j in matching.pairs]
        if not all(part.sets("link_delay") for part in parts) and any(buffers_differ(*pair) for pair in pairs):
            own.object([objections.untested(BUFFERS_UNTESTED)])
        for base, case in [*pairs, *((None, cases[j]) for j in matching.only_second)]:
            row = rows.get(base) if base else None
            _add_case(own, case_name(case, matching.axes, base), run, row, Entrant(side, case), cases)
        own.missing([before[i] for i in matching.only_first], matching.axes)

    sites = {part: _site_cases(facts) for part, facts in stored.items() if facts and facts.site_cases}
    for part, before in sites.items():
        add_cases(instances.of_site(heading, part), before, [part], listed_in(part.grids))
    others = [part for part in scenario.parts if part not in sites]
    taken = {case for each in sites.values() for case in each} - {case for part in others for case in part.cases}
    add_cases(
        heading, [case for case in rows if case not in taken], others, [*run.facts.scenario.listed, *scenario.listed]
    )


def _site_cases(stored: ConfigFacts) -> list[Case]:
    return list(map(Case.from_settings, stored.site_cases))


def _add_case(
    heading: Heading, name: str, run: Run, row: Result | None, entrant: Entrant, among: Sequence[Case]
) -> None:
    if not why_impossible(entrant.case) and (why := _why_it_cannot_judge(run, row, entrant)):
        heading.settle(CaseVerdict(name, INCONCLUSIVE, why, about="file"))
    elif row and (row.speed or why_impossible(entrant.case)):
        heading.must_keep_up(name, entrant, row, among)
    else:
        heading.must_run(name, entrant, among, "the base did not work" if row else NEW.why)


def _object_to_configs(heading: Heading, stored: Mapping[Part, ConfigFacts | None]) -> None:
    ends = {
        part: Endpoint(instances.of_site(heading, part), config, config)
        for part in stored
        if (config := whole(part.config))
    }
    servers = {part: end for part, end in ends.items() if end.after.side == "server"}
    changed = [end for part, end in servers.items() if _decides_otherwise(stored[part], part, end.after)]
    for part, end in ends.items():
        end.heading.object(_against_stored_config(stored[part], end.after))
        served = connected(end, list(servers.values()))
        is_changed_by_a_server = any(replace(part, config=each.after).cases != part.cases for each in served)
        if is_changed_by_a_server or any(serves(each.after, end.after) for each in changed):
            end.heading.object([objections.untested(_WITHOUT_ITS_SERVER)])


def _decides_otherwise(stored: ConfigFacts | None, part: Part, server: Config) -> bool:
    """Says whether a server may have given its clients other settings when the run was stored."""
    return bool(
        stored
        and (stored.offered_ciphers, _site_cases(stored))
        != (server.effect.negotiable, part.cases if part.is_site else [])
    )


def _against_stored_config(stored: ConfigFacts | None, config: Config) -> Iterator[CaseVerdict]:
    if not stored:
        # Other causes show in the settings, which are compared.
        if causes := [
            each for each in config.offload_blockers if each.directive in _HIDDEN_FROM_SETTINGS and each.line
        ]:
            yield objections.untested(
                f"the stored run does not say whether it had kernel offload, and this has none: {causes[0]}"
            )
        return
    yield from objections.of_offload(stored.offload_versions, config)
    if other_cipher_changes(stored.offered_ciphers, config):
        yield objections.untested("it offers other ciphers, which a far end may pick and the stored run did not try")


def _why_it_cannot_judge(run: Run, row: Result | None, candidate: Entrant) -> str | None:
    """Returns the reason and the cure. With none, either the row has a figure, or the candidate only has to run."""
    anew = f"Store a new base from the base's files: {_storing_command(run, candidate.side.scenario)}"
    if not row:
        return f"{lack}, and lacks this case. {anew}" if (lack := _why_incomplete(run)) else None
    if row.problem in ("impossible", "broken"):
        return None
    if row.problem == "unmeasured" and run.facts.kind == "scenario" and not run.facts.merged:
        resuming = [*without_option(run.facts.command, "--budget"), "--resume", "--out", str(run.folder)]
        return f"the stored run ended before it measured this case. Finish it: {for_a_shell(resuming)}"
    if not row.speed:
        return f"the stored run has no figure for this case. {anew}"
    if row.case.emulated and run.facts.constants != constants_fingerprint():
        return f"the stored run was made with another model of a CPU, by an earlier weaklink. {anew}"
    shipped = catalogue_files()
    today = {
        name: shipped[name].read_text("utf-8") for name in (row.case.cpu, row.case.peer_profile) if name in shipped
    }
    if changed := differing_profiles(run.facts.profiles, today | candidate.side.profiles_of(candidate.case)):
        return f"the stored run was made with another version of the profile {changed[0]}. {anew}"
    return None


def _why_incomplete(run: Run) -> str | None:
    facts = run.facts
    if facts.shard != WHOLE:
        return "the stored run is only shard {}/{}".format(*facts.shard)
    if facts.merged and len(facts.merged) < facts.merged[0].shard[1]:
        return "the stored run was merged without some of its shards"
    return None if facts.kind == "scenario" else "the stored run is not of a whole scenario"


def _storing_command(run: Run, candidate: Scenario) -> str:
    words = list(run.facts.command)
    if words[:1] != ["run"]:
        words = ["run", str(candidate.path), *(f"--set={each}" for each in candidate.overrides.as_settings())]
    return f"{for_a_shell(without_option(without_option(words, '--shard'), '--budget'))} --out results/new-base"
