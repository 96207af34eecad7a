"""Compares two configs. A change is harmless only if a list says so, and tested only if a setting shows it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from weaklink.configs.config import Config
from weaklink.configs.directives import HARMLESS, HARMLESS_AROUND, KNOWN, TAKEN
from weaklink.configs.effect import DEFAULT_DATA_CIPHERS, usual_cipher
from weaklink.configs.grammar import Directive, pushed_directives
from weaklink.reach import short_name
from weaklink.scenario.algorithms import is_aead

MOST_QUIET_VERB = 4  # above it, OpenVPN logs every packet
_OFTEN_SECONDS = 60  # keys that are renewed sooner cost noticeable time
_HARMLESS_BY_VALUE: dict[str, Callable[[int], bool]] = {
    "verb": lambda level: level <= MOST_QUIET_VERB,
    "reneg-sec": lambda seconds: seconds == 0 or seconds >= _OFTEN_SECONDS,
}
_UNKNOWN = "lines that weaklink does not know"
_DEFAULT_OF_2_4_AND_2_5 = DEFAULT_DATA_CIPHERS[:2]


@dataclass(frozen=True)
class Unlisted:
    """Something in a config that no list calls harmless, and that no setting shows."""

    what: str  # it may be printed
    value: object = field(repr=False)  # it may not
    place: str = field(compare=False)

    def __str__(self) -> str:
        return f"{self.what} ({self.place})"


def untested_changes(old: Config, new: Config) -> list[Unlisted]:
    """Returns one for each thing that differs, with its place in the new config if it has one there."""
    before, after = (
        _by_what([*unlisted_lines(one), *_side_effects(one, other)]) for one, other in [(old, new), (new, old)]
    )
    found = []
    for what in after | before:
        ours, theirs = after.get(what, []), before.get(what, [])
        if ours != theirs:
            added = [each for each in ours if each not in theirs]
            removed = [Unlisted(what, None, f"was at {each.place}") for each in theirs if each not in ours]
            found.append([*added, *removed, *ours, *theirs][0])
    return [*found, *_more_tcp(old, new)]


def _by_what(found: Iterable[Unlisted]) -> dict[str, list[Unlisted]]:
    grouped: dict[str, list[Unlisted]] = {}
    for each in found:
        grouped.setdefault(each.what, []).append(each)
    return grouped


def unlisted_lines(config: Config) -> Iterator[Unlisted]:
    """Goes through every line that the config and its other files have."""
    path, unheeded = config.path, set(config.effect.unheeded)
    heeded = [each for each in config.directives if each not in unheeded]
    usual = [each for each in heeded if each.connection <= 1]
    yield from _unlisted([each for each in usual if each.name not in TAKEN or _holds_another_option(each)], path)
    yield from _unlisted([*config.effect.unheeded, *config.instance.unheeded], path, scope="unheeded")
    yield from _of_later_blocks(heeded, path)
    yield from _of_client_files(config)
    for each in config.document.contents.surroundings:
        if not HARMLESS_AROUND.fullmatch(f"{each.name.replace('_', '-')}={each.first}"):
            yield Unlisted("lines around OpenVPN's own", (each.name, each.arguments), _place(each, path))


def _unlisted(directives: Sequence[Directive], path: Path, scope: object = None) -> Iterator[Unlisted]:
    named = [(each.name, each) for each in directives if each.name != "push"]
    for push in (each for each in directives if each.name == "push"):
        named += [(f"push {each.name}", each) for each in pushed_directives(push)]
    last = dict(named)
    for name, each in named:
        is_overridden = each.name in _HARMLESS_BY_VALUE and each is not last[name]
        if not (is_overridden or _is_harmless(each)):
            yield Unlisted(name if each.name in KNOWN else _UNKNOWN, (scope, name, each.arguments), _place(each, path))


def _is_harmless(directive: Directive) -> bool:
    if directive.name == "pull-filter" and directive.first in ("ignore", "accept"):
        return _filters_only_the_harmless(directive.arguments[1:])
    if directive.name == "push-remove":
        return _filters_only_the_harmless(directive.arguments)
    if directive.name not in HARMLESS or _holds_another_option(directive):
        return False
    if not (allows := _HARMLESS_BY_VALUE.get(directive.name)):
        return True
    return all(re.fullmatch(r"[0-9]{1,10}", each) and allows(int(each)) for each in directive.arguments or [""])


def _filters_only_the_harmless(arguments: Sequence[str]) -> bool:
    """OpenVPN matches the start of each pushed option."""
    start = "".join(arguments[:1]).partition(" ")[0]
    matched = {name for name in KNOWN if name.startswith(start)}
    return bool(matched) and matched <= HARMLESS - _HARMLESS_BY_VALUE.keys()


def _holds_another_option(directive: Directive) -> bool:
    return any(each.startswith("--") and each[2:] in KNOWN for each in directive.arguments)


def _of_later_blocks(directives: Sequence[Directive], path: Path) -> Iterator[Unlisted]:
    """The lab runs the first <connection>. Others that differ from it only in addresses add nothing."""
    blocks: dict[int, list[Directive]] = {}
    for each in (each for each in directives if each.connection):
        blocks.setdefault(each.connection, []).append(each)
    distinct = dict.fromkeys(tuple(_unlisted(block, path, scope="a later block")) for block in blocks.values())
    for block in list(distinct)[1:]:
        yield from block


def _of_client_files(config: Config) -> Iterator[Unlisted]:
    for name, directives in config.gathered.for_clients.items():
        yield from _unlisted(directives, config.path, scope=name)


def _for_every_other_client(config: Config) -> list[Unlisted]:
    """Returns those of the file DEFAULT, which is for every client without a file of its own."""
    return list(_unlisted(config.gathered.for_clients.get("DEFAULT", []), config.path))


def _side_effects(config: Config, other: Config) -> Iterator[Unlisted]:
    """Yields what the directives behind the settings do besides, unless a changed setting takes that to the lab."""
    effect, settings = config.effect, config.settings

    def of(what: str, value: object, *names: str) -> Unlisted:
        stated = [effect.last[name] for name in names if name in effect.last]
        return Unlisted(what, value, _place(stated[0], config.path) if stated else short_name(config.path))

    def is_same(*names: str) -> bool:
        return all(settings.get(name) == other.settings.get(name) for name in names)

    compressing = ("comp-lzo", "compress", "allow-compression")
    stated = [(name, effect.last[name].arguments) for name in compressing if name in effect.last]
    if is_same("compression") and stated and stated != [("allow-compression", ("no",))]:
        yield of("the other end's compression", stated, *compressing)
    if is_same("keying") and effect.uses_tls and effect.fallback:
        yield of("the fallback cipher", effect.fallback, "data-ciphers-fallback", "cipher", "compat-mode")
    if (
        is_same("keying", "cipher")
        and _has_a_rarer_cipher_with_a_digest(config)
        and _has_a_rarer_cipher_with_a_digest(other)
    ):
        yield of("the digest of a cipher that is not the usual one", settings["auth"], "auth")
    if is_same("keying", "layout"):
        yield of("which end this is", (effect.side, effect.pulls), "client", "pull", "tls-client", "tls-server")
    for name in ("compat-mode", "ncp-disable"):
        if effect.has(name):
            yield of(name, effect.last[name].arguments, name)
    if effect.has("scramble") and not effect.has("disable-dco") and other.effect.has("scramble"):
        yield of("scramble without disable-dco", None, "scramble")
    if (default := _for_every_other_client(config)) and _for_every_other_client(other):
        yield Unlisted("which clients get DEFAULT's options", sorted(config.gathered.for_clients), default[0].place)
    if effect.pulls and not any(each.name == "remote" for each in config.directives) and other.effect.has("remote"):
        yield of("a client with no remote", None, "client")
    if not effect.states_dev:
        yield of("a device that is neither tun nor tap", None, "dev")


def _has_a_rarer_cipher_with_a_digest(config: Config) -> bool:
    if not (config.effect.uses_tls and is_aead(str(config.settings["cipher"]))):
        return False
    return not all(map(is_aead, filter(None, [*config.effect.offered_ciphers(), config.effect.fallback])))


def _more_tcp(old: Config, new: Config) -> Iterator[Unlisted]:
    """The lab runs the first remote's transport. One over TCP that is added only as a last resort is harmless."""
    before, after = old.effect.transports, new.effect.transports
    if (before.each[0], after.each[0]) == ("udp", "tcp"):
        return
    has_turned = after.each.count("tcp") > before.each.count("tcp") and ("udp", "tcp") in zip(
        before.each, after.each, strict=False
    )
    if has_turned or after.tcp_share > before.tcp_share:
        yield Unlisted("more connections over TCP", None, short_name(new.path))


def other_cipher_changes(
    before: Sequence[str], new: Config, tried: tuple[object, object] | None = None
) -> dict[tuple[str, str], str]:
    """Returns the old and the new cipher, wherever they differ with another far end than the usual; and that end.

    `before` are the ciphers that the old config offered. `tried` is the pair that is measured, if not the usual one.
    """
    if not (before and (after := new.effect.negotiable)):
        return {}
    usual_before, usual_after = (usual_cipher(each, new.side) for each in (before, after))
    tried = tried or (usual_before, usual_after)
    found: dict[tuple[str, str], str] = {}
    if new.side == "client":  # the server picks, by its own order
        found |= {(lost, usual_after): f"a server that prefers {lost}" for lost in before if lost not in after}
        found |= {(usual_before, added): f"a server that prefers {added}" for added in after if added not in before}
    else:
        for version, offers in (("2.6", DEFAULT_DATA_CIPHERS), ("2.5", _DEFAULT_OF_2_4_AND_2_5)):
            picked = [next((cipher for cipher in listed if cipher in offers), "") for listed in (before, after)]
            if all(picked):
                found.setdefault((picked[0], picked[1]), f"a client with OpenVPN {version}'s defaults")
    return {pair: end for pair, end in found.items() if pair[0] != pair[1] and pair != tried}


def _place(directive: Directive, path: Path) -> str:
    return directive.place(short_name(path))
