"""What differs between two configs that no setting shows, and so no lab can try."""

from collections.abc import Iterator

from weaklink.configs.directives import KNOWN, TAKEN, UNTRIED
from weaklink.configs.effect import Effect, pushed
from weaklink.configs.reading import directives_of, logs_every_packet, printable_name
from weaklink.scenario.load import Blocker, Config

_UNKNOWN = "lines that weaklink does not know"
_OFTEN_SECONDS = 60  # keys that are renewed sooner cost noticeable time
_COMPRESSION, _FALLBACK = "the other end's compression", "the fallback cipher"


def untested_changes(old: Config, new: Config) -> list[str]:
    """Only those that may affect speed."""
    before, after = _beyond_settings(old), _beyond_settings(new)
    shown = [_COMPRESSION] * (old.settings["compression"] != new.settings["compression"])
    shown += [_FALLBACK] * (old.settings["keying"] != new.settings["keying"])
    return [name for name in before | after if before.get(name) != after.get(name) and name not in shown]


def untested_directives(config: Config) -> list[str]:
    """Those that are known to matter, such as `shaper`."""
    return [name for name in _beyond_settings(config) if name in UNTRIED or name == "verb"]


def lost_offload(old: Config, new: Config) -> list[Blocker]:
    """What turns it off for the new one, under an OpenVPN with which the old one had it."""
    if not all(each.only_in_2_6 for each in old.offload_blockers):
        return []
    return [each for each in new.offload_blockers if not (each.only_in_2_6 and old.offload_blockers)]


def _beyond_settings(config: Config) -> dict[str, list[object]]:
    found: dict[str, list[object]] = {}
    for name, value in _facts(config):
        found.setdefault(name, []).append(value)
    return found


def _facts(config: Config) -> Iterator[tuple[str, object]]:
    directives = directives_of(config)
    effect = Effect(directives, config.name)
    for each in directives:
        if each.name not in KNOWN:
            yield _UNKNOWN, (each.name, each.arguments)
        elif each.name in UNTRIED or pushed(each) in TAKEN | UNTRIED or (each.connection > 1 and each.name in TAKEN):
            yield printable_name(each), each.arguments
    for name, each in effect.last.items():
        is_often = name == "reneg-sec" and each.first.isdecimal() and 0 < int(each.first[:9]) < _OFTEN_SECONDS
        if logs_every_packet(each) or is_often:
            yield name, each.first
        elif name in ("comp-lzo", "compress"):
            yield _COMPRESSION, (name, each.arguments)
    if effect.uses_tls and effect.fallback:
        yield _FALLBACK, effect.fallback
