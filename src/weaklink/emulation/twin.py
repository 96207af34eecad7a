"""The twin: the stock case, which runs at the same time as the case, on the same host core, under the same quota.

A host's moods slow kernel work, table look-ups and arithmetic by different amounts, so only a tunnel
that does the same kinds of work suffers the same noise. Whatever it copies from the case, the lab cannot see.
"""

from collections.abc import Mapping
from dataclasses import replace

from weaklink.cpu.predict import Prediction
from weaklink.emulation.layout import TWIN_LANE
from weaklink.emulation.plan import NodePlan, Plan
from weaklink.scenario.case import NODES
from weaklink.tools.kernel import Quota

OPEN_LINK = dict.fromkeys(NODES, 20e9)  # never full
_OUT_OF_STEP = 23 / 25


def twin_plan(prediction: Prediction, nodes: Mapping[str, NodePlan], expected_bits_s: float) -> Plan:
    one_core = {
        node: replace(
            each, cores=1, quota=each.quota and out_of_step(each.quota), real_bits_s=each.real_bits_s / each.cores
        )
        for node, each in nodes.items()
    }
    return Plan(prediction.stock, prediction.payload, one_core, OPEN_LINK, expected_bits_s, lane=TWIN_LANE)


def out_of_step(quota: Quota) -> Quota:
    """Whichever lane wakes first warms the caches for the other. Unequal periods make them take turns."""
    return Quota(round(quota.quota_us * _OUT_OF_STEP), round(quota.period_us * _OUT_OF_STEP))
