"""What a gate can tell from two configs alone."""

from collections.abc import Iterator

from weaklink.configs.differences import lost_offload, untested_changes, untested_directives
from weaklink.results.run import Run
from weaklink.results.verdict import INCONCLUSIVE, PASS, REGRESSION, CaseVerdict
from weaklink.scenario.load import Scenario

_THE_CONFIG = "the config"


def objections(base: Scenario | Run, candidate: Scenario) -> Iterator[CaseVerdict]:
    old, new = base.config if isinstance(base, Scenario) else None, candidate.config
    if not new:
        return
    if not old:  # then whatever it has that the lab cannot try may be new
        if names := untested_directives(new):
            yield _untested(f"the base has no config to hold these against: {', '.join(names)}")
        return
    if lost := lost_offload(old, new):
        causes = "; ".join(map(str, lost[:5]))
        note = f"the candidate loses kernel offload (DCO), which can cost more than any cipher. Cause: {causes}"
        yield CaseVerdict("kernel offload", REGRESSION, note, about="offload", accepted_by="--accept-dco-loss")
    if names := untested_changes(old, new):
        yield _untested(f"these changed and may affect speed, but cannot be tested: {', '.join(names)}")


def _untested(note: str) -> CaseVerdict:
    return CaseVerdict(_THE_CONFIG, INCONCLUSIVE, note, about="config", accepted_by="--accept-untested")


def nothing_changed() -> CaseVerdict:
    note = "nothing changed that the lab could show, so nothing was measured"
    return CaseVerdict(_THE_CONFIG, PASS, note, about="config")


def needs_no_lab(base: Scenario | Run, candidate: Scenario) -> bool:
    """With one build, two configs with the same settings would be one case measured twice."""
    if not (isinstance(base, Scenario) and base.config and candidate.config) or candidate.min_mbit_s:
        return False
    contents = [{name: path.read_bytes() for name, path in each.files.items()} for each in (base, candidate)]
    return base.cases == candidate.cases and contents[0] == contents[1]
