"""What a gate can tell from two configs alone."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from weaklink.configs.comparison import unlisted_lines, untested_changes
from weaklink.configs.config import Config
from weaklink.configs.flaws import Flaw, flaws
from weaklink.configs.offload import versions_with_offload
from weaklink.errors import some_of
from weaklink.reach import original, short_name
from weaklink.results.verdict import FAILED, INCONCLUSIVE, REGRESSION, CaseVerdict
from weaklink.scenario import framing
from weaklink.scenario.case import Case

THE_CONFIG = "the config"
_MOST_NAMED = 6


def untested(note: str) -> CaseVerdict:
    return CaseVerdict(THE_CONFIG, INCONCLUSIVE, note, about="config", accepted_by="--accept-untested")


def lost_offload(cause: str) -> CaseVerdict:
    note = f"the candidate loses kernel offload (DCO), which can cost more than any cipher. Cause: {cause}"
    return CaseVerdict("kernel offload", REGRESSION, note, about="offload", accepted_by="--accept-dco-loss")


def unknown_settings(old: Config | None, new: Config) -> list[CaseVerdict]:
    """Returns an objection if either side has an include that was not read."""
    of_base = (f"in the base, {each}" for each in old.gathered.missing) if old else ()
    return [untested(each.removesuffix(".")) for each in [*new.gathered.missing, *of_base][:1]]


def of_characters(old: Config | None, new: Config) -> Iterator[CaseVerdict]:
    """A flaw that the base shares may be mended on the way to the box, which only the user knows."""
    before, found = _flaws(old) if old else [], _flaws(new)
    if added := [each for each in found if each not in before]:
        yield CaseVerdict(THE_CONFIG, FAILED, str(added[0]), about="file")
    elif found:
        yield untested(f"{found[0]}. The base has that too")


def _flaws(config: Config) -> list[Flaw]:
    return [flaw for document in config.gathered.documents for flaw in flaws(document)]


def of_changes(old: Config, new: Config, overridden: Sequence[str]) -> Iterator[CaseVerdict]:
    """`overridden` are the settings that differ between the two, and that the user sets for both."""
    yield from of_offload(versions_with_offload(old.offload_blockers), new)
    if cure := _mtu_in_place_of_mssfix(old, new):
        yield untested(
            "this config can now use kernel offload (DCO), which ignores `mssfix` on Linux and FreeBSD, so large "
            f"packets may stall. Set `tun-mtu {cure}` on both ends"
        )
    if changed := untested_changes(old, new):
        yield untested(f"these changed and may affect speed, but cannot be tested: {_listed(changed)}")
    if overridden:
        yield untested(
            f"its {some_of(overridden)} changed, but the scenario or --set overrides that, so it is not tested"
        )


def of_moved_client_files(old: Config, new: Config, renames: Mapping[Path, Path]) -> Iterator[CaseVerdict]:
    """A missing client-config-dir stops nothing, unless its files have only gone where they are no longer read."""
    if new.effect.has("client-config-dir") and old.gathered.for_clients and not new.gathered.for_clients:
        were_read = set(map(original, old.gathered.paths)) - set(
            map(original, (each.path for each in old.gathered.documents))
        )
        if moved := [now for now, before in renames.items() if before in were_read]:
            folder = short_name(moved[0].parent)
            yield untested(f"its clients' files have moved to {folder}, which its client-config-dir does not name")


def of_offload(versions_before: Collection[str], new: Config) -> Iterator[CaseVerdict]:
    if lost := set(versions_before) - versions_with_offload(new.offload_blockers):
        causes = [each for each in new.offload_blockers if "2.6" in lost or not each.only_in_2_6]
        yield lost_offload("; ".join(map(str, causes[:_MOST_NAMED])))


def without_a_config_before(new: Config) -> Iterator[CaseVerdict]:
    """Whatever it has that the lab cannot try may be new."""
    if lines := untried_lines(new):
        yield untested(f"these may affect speed, and the base has no config to hold them against: {lines}")


def untried_lines(config: Config) -> str:
    return _listed({each.what: each for each in unlisted_lines(config)}.values())


def _listed(found: Iterable[object]) -> str:
    return some_of(list(map(str, found)), _MOST_NAMED)


def _mtu_in_place_of_mssfix(old: Config, new: Config) -> int | None:
    """Returns the tun-mtu that would keep packets as small as they were, if only `mssfix` now does so under offload."""
    before, after = (versions_with_offload(each.offload_blockers) for each in (old, new))
    old_case, case = (Case.from_settings({"cpu": "host", **each.settings}) for each in (old, new))
    old_mtu, mtu = (each.tun_mtu or framing.DEFAULT_TUN_MTU for each in (old_case, case))
    if case.proto != "udp" or not (after - before or (after and mtu > old_mtu)):
        return None
    clamped = framing.tcp_packet_bytes(case)
    return clamped if clamped < framing.tcp_packet_bytes(case.but(mssfix=None)) else None
