"""Under which conditions a change must be tried, beyond those that the user gave."""

from collections.abc import Iterator
from dataclasses import dataclass

from weaklink.configs.comparison import other_cipher_changes
from weaklink.configs.config import Config, whole
from weaklink.scenario.case import Case
from weaklink.scenario.parts import Part
from weaklink.scenario.values import Delay

# A buffer limits a tunnel to its size for each round trip, which the lab's own link all but lacks.
_DELAY_FOR_BUFFERS = Delay(0.01)  # each way; about that within one country
_OVER_A_ROUND_TRIP = "judged over a round trip of 20 ms, since buffers changed and no link_delay was given"
BUFFERS_UNTESTED = (
    "its buffers changed, which shows only over a round trip, and the stored run has none. "
    "Store a base with `--set link_delay=10ms`, and gate with that too"
)


@dataclass(frozen=True)
class Variant:
    base: Case
    candidate: Case
    label: str = ""  # added to the case's name
    remark: str = ""
    change: str = ""  # that only this variant has


def variants(old: Part, base: Case, new: Part, candidate: Case, *, only_settings_differ: bool) -> Iterator[Variant]:
    as_given = Variant(base, candidate)
    if buffers_differ(base, candidate) and not (old.sets("link_delay") or new.sets("link_delay")):
        delayed = base.but(link_delay=_DELAY_FOR_BUFFERS), candidate.but(link_delay=_DELAY_FOR_BUFFERS)
        yield Variant(*delayed, ", 20 ms", _OVER_A_ROUND_TRIP)
        # A window that limits both sides would hide any other change.
        if not only_settings_differ or base.but(sndbuf=candidate.sndbuf, rcvbuf=candidate.rcvbuf) != candidate:
            yield as_given
    else:
        yield as_given
    before, after = whole(old.config), whole(new.config)
    if before and after and candidate.tunnels and not new.sets("cipher"):
        tried = base.cipher, candidate.cipher
        for (lost, cipher), far_end in other_cipher_changes(before.effect.negotiable, after, tried).items():
            cases = _with_cipher(base, lost, old), _with_cipher(candidate, cipher, new)
            yield Variant(*cases, f", against {lost}", f"with {far_end}", f"cipher, with {far_end}: {lost} → {cipher}")


def buffers_differ(base: Case, candidate: Case) -> bool:
    """Says whether they do so with no delay on the link."""
    has_delay = base.link_delay.seconds or candidate.link_delay.seconds
    is_loaded = "ping" not in (base.traffic, candidate.traffic) and base.tunnels and candidate.tunnels
    return bool(is_loaded and not has_delay) and (base.sndbuf, base.rcvbuf) != (candidate.sndbuf, candidate.rcvbuf)


def _with_cipher(case: Case, cipher: str, part: Part) -> Case:
    return case.but(cipher=cipher, auth=case.auth or part.grids[0]["auth"][0]).normalised()


def overridden_settings(before: Config, after: Config, old: Part, new: Part) -> list[str]:
    """Returns those that differ between two configs, but that the user sets on both sides."""
    ours, theirs = (Case.from_settings({"cpu": "host", **each.settings}).settings() for each in (before, after))
    changed = [
        name
        for name in ours
        if ours[name] != theirs[name] and not (name == "auth" and None in (ours[name], theirs[name]))
    ]
    if other_cipher_changes(before.effect.negotiable, after) and "cipher" not in changed:
        changed.append("cipher")
    return [name for name in changed if old.sets(name) and new.sets(name)]
