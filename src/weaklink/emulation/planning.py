"""Works out a case's quotas and slow motion, and those of its twin."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from weaklink.cpu.predict import Prediction
from weaklink.emulation.allowances import fills_queues, too_small_for_bursts
from weaklink.emulation.host_cost import HostCost, host_cost
from weaklink.emulation.plan import UNLIMITED_NODES, NodePlan, Plan, SecondLane
from weaklink.emulation.quota import ROOM, grantable, quota_for, rounded_up, slow_motion_for
from weaklink.emulation.twin import OPEN_LINK, twin_plan
from weaklink.scenario.case import Case, sender
from weaklink.tools.mask import mask_for

_CALIBRATION_SHARE = 0.2  # of a host core: about a case's, since short bursts cost more per packet than long ones
_SMALLEST_STEADY_SHARE = 0.08  # the least that has the usual period
_CLEARLY_FASTER = 1.5  # beyond most tuning's gain


@dataclass(frozen=True)
class Host:
    """What a plan must know of the machine that the lab runs on."""

    machine: str  # as `uname -m` prints it
    quota_step: float = 0  # 0 where any share is given as asked
    has_netem: bool = True  # otherwise a program makes the link's delay, and takes CPU time for it


def unlimited_plan(prediction: Prediction) -> Plan:
    link = prediction.link_bits_s
    return Plan(prediction.case, prediction.payload, UNLIMITED_NODES, link, real_link_bits_s=link)


def host_plan(prediction: Prediction) -> Plan:
    """The first to try where nothing is emulated."""
    plan = unlimited_plan(prediction)
    on_a_full_link = replace(plan, expects_full_link=True)
    return on_a_full_link if prediction.case.link_rate and fills_queues(on_a_full_link) else plan


def plain_quota_plan(prediction: Prediction, host: Host, share: float) -> Plan:
    """A fixed share of a core and nothing else, as `docker run --cpus` would give it."""
    quota = quota_for(grantable(share, host.quota_step))
    nodes = UNLIMITED_NODES | dict.fromkeys(prediction.nodes, NodePlan(1, quota))
    return replace(unlimited_plan(prediction), nodes=nodes, time_scale=share / quota.share)


def calibration_plan(stock: Prediction, host: Host) -> Plan:
    quota = quota_for(_CALIBRATION_SHARE)
    nodes = {name: NodePlan(1, quota, mask_for(node.instructions, host.machine)) for name, node in stock.nodes.items()}
    return twin_plan(stock, UNLIMITED_NODES | nodes, math.inf)


def on_an_open_link(case: Case) -> Case:
    """Returns the case without whatever a quota's bursts would upset: delay, loss, a call, and short queues."""
    clean = Case("")
    names = ["link_delay", "link_jitter", "link_loss", "link_queue", "queueing", "call", *too_small_for_bursts(case)]
    return case.but(**{name: getattr(clean, name) for name in names})


def emulation_plan(
    prediction: Prediction,
    host: Host,
    calibrated: Mapping[str, HostCost],
    drift: Mapping[str, float],
    least_slow_motion: int = 1,
) -> Plan:
    """Quota = what the work costs on this host ÷ what it costs on the profile. The link has no limit.

    `drift` is how the host has lately compared with its calibration, on each limited node.
    """
    case, limited = prediction.case, prediction.nodes
    cost, twin_cost = (
        host_cost(prediction, calibrated),
        host_cost(replace(prediction, case=prediction.stock), calibrated),
    )
    shares = _shares(prediction, cost, drift)
    assumed = {node: twin_cost.of(node) * drift[node] for node in limited}
    twin_bytes_s = min(shares[node] / assumed[node] for node in limited)
    work = prediction.stock_bits_s / 8 * cost.total + twin_bytes_s * twin_cost.total
    load = max(work * max(drift.values()), *shares.values())
    k = max(least_slow_motion, slow_motion_for(load))

    # Where quotas come in steps, the whole lab is slowed to suit the slower node's, and the other's is rounded up.
    slower = shares[min(limited, key=lambda node: limited[node].bits_s)]
    wanted, most = slower / k, slower * ROOM / load
    if least_slow_motion == 1 and not case.impaired:  # a tiny share would come in rare bursts, so it runs sped up
        wanted = max(wanted, min(_SMALLEST_STEADY_SHARE, most))
    time_scale = slower / grantable(wanted, host.quota_step, most)
    nodes = dict(UNLIMITED_NODES)
    for node, share in shares.items():
        cpu, granted = limited[node], rounded_up(share / time_scale, host.quota_step)
        mask = mask_for(cpu.instructions, host.machine)
        nodes[node] = NodePlan(cpu.cores, quota_for(granted), mask, granted * time_scale / share, cpu.bits_s)
    plan = Plan(case, prediction.payload, nodes, OPEN_LINK, prediction.bits_s / time_scale, k, time_scale)
    twin = replace(twin_plan(prediction, nodes, 8 * twin_bytes_s / time_scale), slow_motion=k, time_scale=time_scale)
    return replace(plan, twin=twin, assumed_cost=assumed, real_link_bits_s=prediction.link_bits_s)


def _shares(prediction: Prediction, cost: HostCost, drift: Mapping[str, float]) -> dict[str, float]:
    return {node: cost.of(node) * drift[node] / each.stock_seconds_per_byte for node, each in prediction.nodes.items()}


def is_cpu_bound(prediction: Prediction) -> bool:
    """Whether the quotas alone should give its figure."""
    case = prediction.case
    link = min(prediction.link_bits_s[sender(way)] for way in case.directions) * len(case.directions)
    is_plain = case.traffic != "ping" and not case.impaired and not too_small_for_bursts(case)
    return is_plain and link >= _CLEARLY_FASTER * prediction.bits_s


def can_pair(candidate: Prediction, base: Prediction) -> bool:
    """Noise cancels only between like work under like quotas, and the twin's lane has one core at each end."""
    alike = all(getattr(candidate, name) == getattr(base, name) for name in ("stock", "nodes", "payload"))
    return alike and all(
        each.case.tunnels == 1 and each.nodes and is_cpu_bound(each) and not each.case.call
        for each in (candidate, base)
    )


def pair_plan(plan: Plan, base: Prediction, second_lane: SecondLane, cost_against_stock: Mapping[str, float]) -> Plan:
    """Puts the base in the twin's place. Unless it is the stock case, the candidate's cost must be known."""
    assert plan.twin
    cost = {node: each * cost_against_stock.get(node, 1) for node, each in plan.assumed_cost.items()}
    base_plan = replace(
        plan.twin, case=base.case, real_link_bits_s=base.link_bits_s, second_lane=second_lane, assumed_cost=cost
    )
    return replace(plan, twin=base_plan, second_lane=second_lane, assumed_cost=cost)
