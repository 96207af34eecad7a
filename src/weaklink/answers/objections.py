"""What a gate can tell from two configs alone."""

from collections.abc import Iterator

from weaklink.configs.differences import lost_offload, untested_changes, untested_directives
from weaklink.results.summary import Run
from weaklink.results.verdict import INCONCLUSIVE, OFFLOAD, REGRESSION, THE_CONFIG, CaseVerdict
from weaklink.scenario.load import Scenario


def objections(base: Scenario | Run, candidate: Scenario) -> Iterator[CaseVerdict]:
    old, new = base.config if isinstance(base, Scenario) else None, candidate.config
    if not new:
        return
    if not old:  # then whatever it has that the lab cannot try may be new
        if names := untested_directives(new):
            yield CaseVerdict(
                THE_CONFIG, INCONCLUSIVE, f"the base has no config to hold these against: {', '.join(names)}"
            )
        return
    if lost := lost_offload(old, new):
        yield CaseVerdict(
            OFFLOAD,
            REGRESSION,
            f"the candidate loses kernel offload (DCO), which can cost more than any cipher. "
            f"Cause: {'; '.join(map(str, lost[:5]))}",
        )
    if names := untested_changes(old, new):
        yield CaseVerdict(
            THE_CONFIG, INCONCLUSIVE, f"these changed and may affect speed, but cannot be tested: {', '.join(names)}"
        )


def needs_no_lab(base: Scenario | Run, candidate: Scenario) -> bool:
    """With one build, two configs with the same settings would be one case measured twice."""
    if not (isinstance(base, Scenario) and base.config and candidate.config) or candidate.min_mbit_s:
        return False
    contents = [{name: path.read_bytes() for name, path in each.files.items()} for each in (base, candidate)]
    return base.cases == candidate.cases and contents[0] == contents[1]
