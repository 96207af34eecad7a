"""Whether a config's connections go over UDP or TCP. It can say so in `proto`, `remote` and, from 2.7 on, `local`."""

from collections.abc import Sequence
from dataclasses import dataclass

from weaklink.configs.grammar import Directive
from weaklink.errors import InputError


@dataclass(frozen=True)
class Transports:
    each: Sequence[str]  # udp or tcp, for each remote in the order of trying, or for each socket that listens
    any_may_run: bool  # otherwise all but the first are for when that one fails

    @property
    def tcp_share(self) -> float:
        """The share of the usual connections that go over TCP."""
        usual = self.each if self.any_may_run else self.each[:1]
        return usual.count("tcp") / len(usual)


def transports(directives: Sequence[Directive], source: str) -> Transports:
    last = {each.name: each for each in directives}
    remotes, sockets = ([each for each in directives if each.name == name] for name in ("remote", "local"))
    ends = [each for each in remotes if each.connection] or remotes or sockets
    shared, in_blocks = _proto_lines(directives)
    found = []
    for end in ends:
        if end.arguments[2:]:
            found.append(_transport(end, end.arguments[2], source))
        else:
            found.append(_of_proto_line(in_blocks.get(end.connection) if end.connection else shared, source))
    if forced := last.get("proto-force"):
        found = [each for each in found if each == forced.first[:3].lower()]
    listens_on_several = not remotes and len(sockets) > 1
    return Transports(found or [_of_proto_line(shared, source)], "remote-random" in last or listens_on_several)


def _proto_lines(directives: Sequence[Directive]) -> tuple[Directive | None, dict[int, Directive | None]]:
    """Returns the last `proto` outside the blocks, and that of each block: its own, or the last before it."""
    shared = None
    in_blocks: dict[int, Directive | None] = {}
    for each in directives:
        if each.connection:
            in_blocks.setdefault(each.connection, shared)
        if each.name == "proto" and each.connection:
            in_blocks[each.connection] = each
        elif each.name == "proto":
            shared = each
    return shared, in_blocks


def _of_proto_line(directive: Directive | None, source: str) -> str:
    return _transport(directive, directive.first, source) if directive else "udp"


def _transport(directive: Directive, word: str, source: str) -> str:
    if (transport := word[:3].lower()) not in ("udp", "tcp"):
        raise InputError(f"{directive.place(source)}: the protocol here is neither udp nor tcp. Write one of those.")
    return transport
