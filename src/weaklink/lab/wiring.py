"""The arguments of the scripts in netns/, for each slot that runs one."""

import math
from collections.abc import Iterator, Mapping

from weaklink.emulation import allowances, queues, tcp
from weaklink.emulation.layout import SIDE, link_address
from weaklink.emulation.plan import Plan
from weaklink.scenario.case import NODES, Case, other
from weaklink.scenario.framing import DEFAULT_TUN_MTU, ETHERNET_HEADER_BYTES, ETHERNET_WIRE_BYTES

Arguments = dict[str, tuple[object, ...]]  # by slot
Step = tuple[str, Arguments]  # a script's name, without .sh
_LINK_NETWORK = "10.0.0.0/24"
_CODEL_INTERVAL_US = 100_000


def link_steps(lane: str, pids: Mapping[str, int]) -> Iterator[Arguments]:
    yield {f"{lane}device": ("wan", f"{link_address('device')}/24", pids[f"{lane}peer"])}
    yield {f"{lane}peer": ("wan", f"{link_address('peer')}/24")}


def node_arguments(plan: Plan, pids: Mapping[str, int]) -> Arguments:
    case = plan.case
    mtu = (case.tun_mtu or DEFAULT_TUN_MTU) if case.tunnels else case.path_mtu
    return {
        plan.lane + node: (
            *(SIDE[node], SIDE[other(node)], case.dev or "tun", case.processes(node), case.paths, mtu),
            *(allowances.queue_packets(plan), "yes" if case.layout == "bond" else "no"),
            _token_bucket(allowances.core_shaping(plan, node)),
            *([pids[plan.traffic_slot(node)]] if case.role == "router" else []),
        )
        for node in NODES
    }


def _token_bucket(shaping: allowances.Shaping) -> str:
    if math.isinf(shaping.bits_s):
        return ""
    return f"rate {shaping.bits_s:.0f}bit burst {shaping.burst_bytes} limit {shaping.queue_bytes}"


def path_steps(plan: Plan, *, with_loss: bool) -> Iterator[Step]:
    """Yields what follows once the nodes are wired."""
    yield "endpoint", _endpoint_arguments(plan)
    if plan.case.proto == "tcp":
        yield "transport", _transport_arguments(plan)
    yield "shape", _shape_arguments(plan, with_loss=with_loss)


def _endpoint_arguments(plan: Plan) -> Arguments:
    return {
        plan.traffic_slot(node): (
            *(SIDE[node], SIDE[other(node)], allowances.window_bytes(plan), allowances.acks(plan)),
            _time_out_ms(plan),
            *(_way(plan.case, node, path) for path in range(plan.case.paths)),
        )
        for node in NODES
    }


def _way(case: Case, node: str, path: int) -> str:
    if case.role == "router":
        return f"lan{path}" if case.dev == "tap" else f"lan{path}@10.{SIDE[node]}.{path}.1"
    if case.tunnels == 0:
        return f"wan@{link_address(other(node))}"
    return "bond" if case.layout == "bond" else f"vpn{path % case.processes(node)}"


def _transport_arguments(plan: Plan) -> Arguments:
    # Left to itself on a long path, it may end its slow start early, and then take many seconds to get up to speed.
    window = allowances.in_each_tunnel_bytes(plan) if plan.round_trip_seconds else 0
    arguments = ("wan", _LINK_NETWORK, tcp.congestion_control(plan), _time_out_ms(plan), window)
    return {plan.lane + node: (*arguments, allowances.transport_acks(plan, node)) for node in NODES}


def _time_out_ms(plan: Plan) -> int:
    return round(1000 * allowances.time_out_seconds(plan))


def _shape_arguments(plan: Plan, *, with_loss: bool) -> Arguments:
    delay_us, loss_ppm = round(plan.round_trip_seconds / 2 * 1e6), round(plan.case.link_loss.percent * 1e4)
    # In a bundle, the shaper sees each segment's headers, but not the gaps between their frames.
    frame = plan.case.path_mtu + ETHERNET_WIRE_BYTES
    counted = (plan.case.path_mtu + ETHERNET_HEADER_BYTES) / frame if plan.sends_bundles else 1
    has_modem = allowances.fills_queues(plan) and not plan.limited
    return {
        plan.lane + node: (
            *("wan", plan.case.path_mtu, 0 if math.isinf(each.bits_s) else round(each.bits_s * counted)),
            *(each.burst_bytes, each.queue_bytes, delay_us, loss_ppm if with_loss else 0),
            round(plan.jitter_seconds * 1e6),
            *(
                queues.queueing(plan, node),
                round(1e6 * queues.codel_target_seconds(plan, node)),
                round(_CODEL_INTERVAL_US * plan.time_scale),
            ),
            *("modem" if has_modem and math.isfinite(each.bits_s) else "port", plan.case.fragments),
            "bundled" if plan.sends_bundles else "single",
        )
        for node in NODES
        for each in [allowances.shaping(plan, node)]
    }
