"""Combinations that no host could run."""

from collections.abc import Sequence

from weaklink.errors import InputError
from weaklink.scenario.algorithms import works_with_static_key
from weaklink.scenario.case import Case
from weaklink.scenario.values import NO_LIMIT

_MOST_FLOWS = 256  # iperf3 reports on each, ten times a second


def why_impossible(case: Case) -> str | None:
    static = case.keying == "static"
    rules = (
        (static and case.layout == "server", "a server needs keying: tls"),
        (
            static and not all(map(works_with_static_key, case.ciphers)),
            f"{case.cipher} needs keying: tls; a static key takes only CBC ciphers or none",
        ),
        (
            case.paths * case.streams * len(case.directions) > _MOST_FLOWS,
            f"a lab carries at most {_MOST_FLOWS} flows; use fewer streams",
        ),
        (case.fragment and case.proto == "tcp", "fragment works only with proto: udp"),
        (case.layout == "bond" and case.dev == "tun", "a bond needs dev: tap"),
        (
            (case.link_queue or case.queueing != "fifo")
            and (case.link_rate == NO_LIMIT or not (case.link_rate or case.emulated)),
            "a queue forms only on a link with a limit; give link_rate",
        ),
        (
            case.link_jitter.seconds > case.link_delay.seconds,
            "a delay cannot vary by more than itself; give a link_delay of at least link_jitter",
        ),
        (case.servers > 1 and case.layout != "server", "servers needs layout: server"),
        (case.servers > max(1, case.tunnels), "each server needs a client; use more tunnels, or fewer servers"),
        (case.client_ciphers and case.layout != "server", "client_ciphers needs layout: server"),
        (
            case.emulated and not case.pinned,
            "pinned: false needs cpu: host; a quota cannot emulate migration or NUMA costs",
        ),
    )
    return next((reason for broken, reason in rules if broken), None)


def only_case(cases: Sequence[Case]) -> Case:
    """Returns the one set-up that advice is asked for."""
    case = cases[0]
    if cases[1:] or case.traffic == "ping" or not case.tunnels:
        raise InputError("Advice is for one set-up under load. Give one --cpu, and one value in each --set.")
    if reason := why_impossible(case):
        raise InputError(f"This set-up cannot run: {reason}.")
    return case
