"""Plans and readings made up by hand, so that what follows from them can be worked out on paper."""

from dataclasses import replace

from helpers import scenario

from weaklink.cpu.predict import NodePrediction, predict
from weaklink.emulation.host_cost import HostCost
from weaklink.emulation.layout import NETWORK_HOSTS
from weaklink.emulation.line import line_plan
from weaklink.emulation.plan import Capacity
from weaklink.emulation.planning import Host, emulation_plan
from weaklink.measure.reading import Reading
from weaklink.scenario.case import sender
from weaklink.tools.clock import Instant
from weaklink.tools.counters import Snapshot, Span
from weaklink.tools.iperf3 import FlowResult, Window
from weaklink.tools.kernel import CpuCounters, Volume

SECONDS = 2
PAYLOAD_BYTES, INNER_BYTES, OUTER_BYTES = 1400, 1452, 1516  # of each packet; the wire adds 24 more


class Everything(dict):
    """A calibration in which every stock case costs 10 ns a byte at each end, and 5 ns in iperf3."""

    def __missing__(self, key):
        return HostCost(10e-9, 10e-9, 5e-9)


def planned(lines="", *, device=100, peer=None, step=0, drift=1, least_slow_motion=1):
    """For CPUs that manage so many Mbit/s on each core."""
    (case,) = scenario(f"cpu: atom-c2758\n{lines}").cases
    prediction = predict(case)
    cores = {"device": prediction.nodes["device"].cores, "peer": 1}
    rates = {node: rate for node, rate in (("device", device), ("peer", peer)) if rate}
    nodes = {node: NodePrediction(cores[node], 8e-6 / rate, frozenset()) for node, rate in rates.items()}
    return emulation_plan(
        replace(prediction, nodes=nodes),
        Host("x86_64", step),
        Everything(),
        dict.fromkeys(nodes, drift),
        least_slow_motion,
    )


def on_its_link(lines="", *, device=100, slow_motion=1):
    """For CPUs that were found to carry so many Mbit/s."""
    prediction = predict(scenario(f"cpu: atom-c2758\n{lines}").cases[0])
    ratios = {sender(way): 1.1 for way in prediction.case.directions}
    capacity = Capacity(device * 1e6, "device", {"device": 1}, ratios, 25e-9)
    return line_plan(prediction, Host("x86_64"), capacity, slow_motion)


def flow(direction, received, sent=None, *, path=0, silence=0, retransmits=0):
    windows = (
        Window(round(rate * 1e6 / 8 * SECONDS), SECONDS, retransmits, silence, 0)
        for rate in (received, sent or received)
    )
    return FlowResult(direction, path, *windows, {})


def read(plan, mbit_s, twin_mbit_s, *, spent=1.0, twin_spent=1.0, sent_mbit_s=None, back_mbit_s=0):
    """Each lane's device carries that rate, in the lab's own time, and spends that share of its quota."""
    rates, spending = (mbit_s, twin_mbit_s), (spent, twin_spent)
    slots = {*NETWORK_HOSTS, *(slot for node in plan.nodes for slot in plan.core_slots(node))}

    def carried(rate, seconds):
        packets = rate * 1e6 / 8 * seconds / PAYLOAD_BYTES
        return {"vpn0": Volume(packets * INNER_BYTES, packets), "wan": Volume(packets * OUTER_BYTES, packets)}

    def snapshot(seconds):
        cpu, interfaces = dict.fromkeys(slots, CpuCounters(0, 0, 0, None)), {}
        for lane, rate, share in zip(plan.lanes, rates, spending, strict=False):
            for slot, quota in lane.quotas.items():
                cpu[slot] = CpuCounters(quota.share * share * seconds, 40 * seconds, round(30 * share * seconds), quota)
            out, back = (carried(each, seconds) for each in (rate, back_mbit_s if lane is plan else 0))
            interfaces[f"{lane.lane}device"] = {name: (back[name], out[name]) for name in out}
            interfaces[f"{lane.lane}peer"] = {name: (out[name], back[name]) for name in out}
        return Snapshot(Instant(seconds, seconds), 0, cpu, interfaces, {slot: {} for slot in slots})

    span = Span(snapshot(0), snapshot(SECONDS))
    twin = plan.twin and Reading(plan.twin, span, [flow("send", twin_mbit_s)])
    flows = [flow("send", mbit_s, sent_mbit_s), *[flow("receive", back_mbit_s)] * bool(back_mbit_s)]
    return Reading(plan, span, flows, twin=twin)
