"""The changes to a config that are safe to advise, and the edit that makes each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from weaklink.configs.config import Config
from weaklink.configs.editing import Edit, Edited, edited
from weaklink.configs.effect import DEFAULT_DATA_CIPHERS
from weaklink.configs.offload import OFFLOADED_CIPHERS
from weaklink.configs.reading import config_of
from weaklink.errors import InputError
from weaklink.scenario import framing
from weaklink.scenario.algorithms import NONE
from weaklink.scenario.case import Case
from weaklink.scenario.values import Delay, LinkRate

SAFE_CIPHERS = DEFAULT_DATA_CIPHERS
_BUFFER_BYTES = 524288  # the size that tuning guides name
_MOST_PROCESSES = 4  # few people would run more copies of one config
_LEAST_MSSFIX = 576
_SHORT_QUEUES = {"send": ("txqueuelen", 100), "receive": ("rcvbuf", 49152)}  # in front of OpenVPN
_SHORT_LINE_QUEUE, _SHAPED_SHARE = Delay(0.01), 0.9
_COMPRESSION = ("comp-lzo", "compress", "comp-noadapt", "allow-compression", "push comp-lzo", "push compress")
_CAN_BE_DROPPED = (
    *_COMPRESSION,
    "disable-dco",
    "fragment",
    "compat-mode",
    "data-ciphers-fallback",
    "cipher",
    "ncp-disable",
)


@dataclass(frozen=True)
class Change:
    kind: str  # changes of one kind exclude each other
    title: str
    settings: Mapping[str, Any]
    edit: Edit = field(default_factory=Edit)
    by_hand: Sequence[str] = ()  # what no edit of this file can do
    other_end: str = ""  # what must change there too


def changed(case: Case, changes: Sequence[Change]) -> Case:
    for change in changes:
        case = replace(case, **change.settings)
    return case.normalised()


def proved(config: Config, changes: Sequence[Change]) -> tuple[Edited, Config] | None:
    """The edit, and what its text imports as, if that has the changes' settings and all the others as they were."""
    edit, wanted = Edit(), dict(config.settings)
    for change in (change for change in changes if change.edit != Edit()):
        edit, wanted = edit | change.edit, {**wanted, **change.settings}
    result = edited(config, edit)
    try:
        after = config_of(result.document, config.instance.name)
    except InputError:
        return None
    asked, got = (Case.from_settings({"cpu": "host", **settings}) for settings in (wanted, after.settings))
    # Over TCP, fast-io lies dormant in a file, and UDP wakes it.
    dormant: dict[str, Any] = (
        {"fast_io": got.fast_io} if asked.proto != config.settings["proto"] and not asked.fast_io else {}
    )
    return (result, after) if replace(asked, **dormant) == got else None


def _others(config: Config | None) -> str:
    return {"server": "Every client", "client": "The server", "peer": "The other end"}[
        config.side if config else "server"
    ]


def changes_worth_trying(case: Case, config: Config | None, cores: int) -> Iterator[Change]:
    """For throughput. Never a weak cipher, no authentication or compression; and no MTU but for a stated path."""
    for cipher in SAFE_CIPHERS:
        if case.ciphers != (cipher,) * case.tunnels:
            yield _cipher(cipher, case, config)
    if case.proto == "tcp":
        other_end = f"{_others(config)} must change to UDP too, and any firewall must let that port through"
        yield Change("proto", "UDP in place of TCP", {"proto": "udp"}, Edit({"proto": "udp"}), other_end=other_end)
    elif not case.fast_io:
        yield Change("fast_io", "fast-io", {"fast_io": True}, Edit({"fast-io": ""}), ["OpenVPN ignores it from 2.7 on"])
    if case.compression != NONE:
        other_end = f"{_others(config)} must drop `comp-lzo` and `compress` too"
        yield Change("compression", "compression off", {"compression": NONE}, Edit(remove=_COMPRESSION), (), other_end)
    if (case.sndbuf, case.rcvbuf) != (_BUFFER_BYTES, _BUFFER_BYTES):
        yield _tuning("buffers", "512 kB buffers", dict.fromkeys(("sndbuf", "rcvbuf"), _BUFFER_BYTES))
    yield from smaller_packets(case)
    processes = min(cores, _MOST_PROCESSES)
    if processes > case.processes("device"):
        by_hand = [
            f"Run {processes} copies of the config, each with its own port and subnet, and spread the clients or flows "
            "over them. The gain is in the total: one flow still uses one tunnel"
        ]
        has_clients = case.layout == "server" and case.tunnels >= processes
        settings = {"servers": processes} if has_clients else {"tunnels": processes, "layout": "parallel", "servers": 1}
        yield Change("tunnels", f"{processes} tunnels, a process each", settings, by_hand=by_hand)


def smaller_packets(case: Case) -> Iterator[Change]:
    """The mssfix that keeps TCP's packets within a stated path, if they outgrow it."""
    fitting = case.path_mtu - framing.UDP_AND_IP_BYTES
    is_stated = case.path_mtu < Case("").path_mtu or case.fragments == "dropped"
    if (
        is_stated
        and case.proto == "udp"
        and case.traffic == "tcp"
        and fitting >= _LEAST_MSSFIX
        and framing.outer_bytes(case, framing.tcp_packet_bytes(case)) > case.path_mtu
    ):
        change = _tuning("mssfix", f"mssfix {fitting}", {"mssfix": fitting})
        yield replace(change, by_hand=["That is for a tunnel over IPv4; over IPv6, take 20 off. It helps only TCP"])


def changes_for_latency(case: Case, line: LinkRate | None) -> Iterator[Change]:
    """`line` is its rate where that is the limit. The queue is then in the modem, out of OpenVPN's reach."""
    if not line:
        queues = map(_SHORT_QUEUES.__getitem__, case.directions)
        wanted = {name: size for name, size in queues if (getattr(case, name) or size + 1) > size}
        yield from [_tuning("buffers", "short queues in OpenVPN", wanted)] * bool(wanted)
        return
    if case.queueing != "fifo":
        return
    shaped = LinkRate(round(line.down * _SHAPED_SHARE, 3), round(line.up * _SHAPED_SHARE, 3))
    up = f"{1000 * shaped.up:.0f}kbit"
    down = f"Shape downloads likewise, to {1000 * shaped.down:.0f}kbit. On OpenWrt, SQM does both"
    commands = {
        "cake": f"`tc qdisc replace dev WAN root cake bandwidth {up}`",
        "fq_codel": f"`tc qdisc replace dev WAN root handle 1: tbf rate {up} burst 16k latency 50ms`, then "
        "`tc qdisc add dev WAN parent 1:1 fq_codel`",
    }
    for name, command in commands.items():
        yield Change(
            "queueing", f"shaping with {name}", {"queueing": name}, by_hand=[f"On the box, run {command}", down]
        )
    by_hand = [
        f"On the box, run `tc qdisc replace dev WAN root tbf rate {up} burst 8k latency {_SHORT_LINE_QUEUE}`",
        down,
    ]
    yield Change(
        "queueing",
        "shaping with a short queue",
        {"link_rate": shaped, "link_queue": _SHORT_LINE_QUEUE},
        by_hand=by_hand,
    )


def _tuning(kind: str, title: str, settings: Mapping[str, int]) -> Change:
    return Change(kind, title, settings, Edit({name: str(value) for name, value in settings.items()}))


def _cipher(cipher: str, case: Case, config: Config | None) -> Change:
    settings = {"cipher": cipher, "keying": "tls", "client_ciphers": None}
    # A server takes its own first choice, so it can keep the others for older clients. A client must insist.
    is_client = bool(config and config.side == "client")
    offered = ":".join([cipher] if is_client else dict.fromkeys([cipher, *SAFE_CIPHERS]))
    if case.keying == "static":
        by_hand = [f"Set up TLS in place of `secret`, with `data-ciphers {offered}`; `peer-fingerprint` needs no CA"]
        return Change(
            "cipher", f"cipher {cipher}", settings, Edit(), by_hand, f"{_others(config)} must change to TLS too"
        )
    other_end = f"{_others(config)} needs {cipher} in its `data-ciphers`, as the default has from 2.6 on"
    before = config.effect.offered_ciphers() if config else []
    if dropped := [each for each in before if each not in offered and not is_client]:
        other_end += f". One that has only {' or '.join(dropped)} will be refused"
    edit = Edit({"data-ciphers": offered}, ["ncp-disable"])
    return Change("cipher", f"cipher {cipher}", settings, edit, other_end=other_end)


def change_for_offload(config: Config) -> Change:
    """It clears whatever an edit can."""
    names = {each.directive for each in config.offload_blockers}
    if "scramble" in names:  # OpenVPN itself would turn offload on, and the other end would understand nothing
        return Change("offload", "kernel offload", {})
    put: dict[str, str] = {}
    remove = [name for name in _CAN_BE_DROPPED if name in names or (name in _COMPRESSION and names & set(_COMPRESSION))]
    if "topology" in names:
        put["topology"] = "subnet"
    if names & {"data-ciphers", "ncp-ciphers"}:
        kept = [each for each in config.effect.offered_ciphers() if each in OFFLOADED_CIPHERS]
        put["data-ciphers"] = ":".join(kept or SAFE_CIPHERS)
    needs = [
        "drop `comp-lzo` and `compress`"
        * bool(set(remove) & {"comp-lzo", "compress", "push comp-lzo", "push compress"}),
        "drop `fragment`" * ("fragment" in remove),
        "negotiate an AEAD cipher, which takes OpenVPN 2.4 or later"
        * bool(
            "data-ciphers" in put or set(remove) & {"cipher", "data-ciphers-fallback", "ncp-disable", "compat-mode"}
        ),
        "have any fixed address (`ifconfig-push`) rewritten with a netmask" * ("topology" in put),
    ]
    other_end = f"{_others(config)} must {', and '.join(filter(None, needs))}" * any(needs)
    return Change("offload", "kernel offload", {}, Edit(put, remove), other_end=other_end)
