"""What a change to a server does to the clients that are gated with it, and the other way round.

No host is ever looked up. A client is taken to be a server's if its port matches, and the two fitted in the base.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from weaklink.answers.gate import objections
from weaklink.answers.gate.agenda import Heading, case_name
from weaklink.answers.gate.sides import Entrant, Piece
from weaklink.answers.gate.variants import with_cipher
from weaklink.configs.config import Config
from weaklink.scenario import framing
from weaklink.scenario.case import Case, varying
from weaklink.scenario.parts import Part

_DEFAULT_PORT = "1194"
_BINDING_BOTH_ENDS = ("tun_mtu", "mssfix")


@dataclass(frozen=True)
class KeptInstance:
    """An instance that both sides of the gate have."""

    heading: Heading
    before: Config
    after: Config
    piece: Piece  # the candidate's


def add_far_ends(ends: Sequence[KeptInstance]) -> None:
    running = [each for each in ends if each.after.instance.is_enabled or each.after is each.piece.part.config]
    servers = [each for each in running if each.before.side == each.after.side == "server"]
    for client in (each for each in running if each.before.side == each.after.side == "client"):
        own = [each for each in servers if _shares_a_port(client, each) and not _misfit(client.before, each.before)]
        for server in (fitting := [each for each in own if not _misfit(client.after, each.after)]):
            _add_as_served(client, server)
        if own and not fitting:
            misfit = _misfit(client.after, own[0].after)
            note = (
                f"if it is a client of {own[0].heading.file}, as its port suggests, it can no longer connect: {misfit}"
            )
            client.heading.object([objections.untested(note)])


def _shares_a_port(client: KeptInstance, server: KeptInstance) -> bool:
    sides = ((client.before, server.before), (client.after, server.after))
    return all(_ports(one, "remote", "rport") & _ports(other, "local", "lport") for one, other in sides)


def _ports(config: Config, address_line: str, port_line: str) -> set[str]:
    stated = [each.first for each in config.directives if each.name in ("port", port_line)]
    usual = stated[-1] if stated else _DEFAULT_PORT
    addresses = [each.arguments for each in config.directives if each.name == address_line]
    return {"".join(arguments[1:2]) or usual for arguments in addresses} or {usual}


def _misfit(client: Config, server: Config) -> str | None:
    if not set(client.effect.transports.each) & set(server.effect.transports.each):
        return "one uses UDP, and the other TCP"
    if client.settings["dev"] != server.settings["dev"]:
        return "one uses tun, and the other tap"
    return None if _negotiated(client, server) else "they have no cipher in common"


def _negotiated(client: Config, server: Config) -> str | None:
    offered = client.effect.offered_ciphers()
    return next((cipher for cipher in server.effect.offered_ciphers() if cipher in offered), None)


def _add_as_served(client: KeptInstance, server: KeptInstance) -> None:
    """Measures on the client's box and line what the server decides for both: the cipher, and the packets' size."""
    side, part = client.piece.side, client.piece.with_config(client.after).part
    cases = [case for case in part.cases if case.tunnels]
    axes = varying(case.settings() for case in cases)
    for case in cases:
        base = _as_served(case, part, client.before, server.before)
        candidate = _as_served(case, part, client.after, server.after)
        if base != candidate:
            name = f"{case_name(candidate, axes)}, with {server.heading.file}"
            remark = f"taken for a client of {server.heading.file}"
            client.heading.must_keep_up(name, Entrant(side, candidate), Entrant(side, base), cases, remark)


def _as_served(case: Case, part: Part, client: Config, server: Config) -> Case:
    if not part.sets("cipher"):
        case = with_cipher(case, str(_negotiated(client, server)), part)
    for name in (name for name in _BINDING_BOTH_ENDS if name in server.settings and not part.sets(name)):
        case = min(case, case.but(**{name: server.settings[name]}), key=framing.tcp_packet_bytes)
    return case
