"""What a server decides for the clients that are gated with it: the cipher, and the packets' size.

No host is ever looked up. A client is taken to be a server's if its port matches, and the two fit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from weaklink.answers.gate import objections
from weaklink.answers.gate.agenda import Heading
from weaklink.configs.config import Config
from weaklink.scenario import framing
from weaklink.scenario.case import HOST, Case, Value

_DEFAULT_PORT = "1194"
_BINDING_BOTH_ENDS = ("tun_mtu", "mssfix")


@dataclass(frozen=True, eq=False)
class Endpoint:
    """One instance of a config. Where it has no base, `before` is `after`."""

    heading: Heading
    before: Config
    after: Config


def connected(end: Endpoint, servers: Sequence[Endpoint]) -> Iterator[Endpoint]:
    """Yields it with the settings that each of its servers gives it; or as it is, if it has none."""
    earlier = [each for each in servers if serves(each.before, end.before)]
    now = [each for each in servers if serves(each.after, end.after)] or _after_losing_all(end, earlier, servers)
    for server in now:
        was = server.before if server in earlier else earlier[0].before if earlier else server.after
        remark = "; ".join(filter(None, (end.heading.remark, f"taken for a client of {server.heading.file}")))
        yield Endpoint(
            replace(end.heading, remark=remark), _as_served(end.before, was), _as_served(end.after, server.after)
        )
    if not now:
        yield end


def _after_losing_all(client: Endpoint, earlier: Sequence[Endpoint], servers: Sequence[Endpoint]) -> list[Endpoint]:
    """Says why no server takes a client. Returns those that still would, if a router forwards its port."""
    heading = client.heading
    if at_its_port := [each for each in (earlier or servers) if _is_at_port_of(each.after, client.after)]:
        guess = f"a client of {at_its_port[0].heading.file}, as its port suggests"
        misfit = _misfit(client.after, at_its_port[0].after)
        if earlier:
            heading.object([objections.untested(f"if it is {guess}, it can no longer connect: {misfit}")])
        else:
            heading.warn(f"If it is {guess}, it cannot connect: {misfit}")
        return []
    for each in earlier:
        heading.warn(f"Its port is no longer that of {each.heading.file}")
    return [each for each in earlier if not _misfit(client.after, each.after)]


def serves(server: Config, client: Config) -> bool:
    return _is_at_port_of(server, client) and not _misfit(client, server)


def _is_at_port_of(server: Config, client: Config) -> bool:
    are_two_ends = (server.side, client.side) == ("server", "client")
    return are_two_ends and bool(_ports(client, "remote", "rport") & _ports(server, "local", "lport"))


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


def _as_served(client: Config, server: Config) -> Config:
    settings = client.settings | {"cipher": _negotiated(client, server) or client.settings["cipher"]}
    for name in (name for name in _BINDING_BOTH_ENDS if name in server.settings):
        settings = min(settings, settings | {name: server.settings[name]}, key=_packet_bytes)
    return replace(client, settings=settings)


def _packet_bytes(settings: dict[str, Value]) -> int:
    return framing.tcp_packet_bytes(Case.from_settings({"cpu": HOST, **settings}))
