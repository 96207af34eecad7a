"""How long a sample must last."""

from weaklink.emulation import allowances, queues, tcp
from weaklink.emulation.plan import Plan
from weaklink.errors import Unsupported

BRIEF_SECONDS = 0.5  # where a twin or a full link steadies the figure, more samples do more than longer ones
LONG_SECONDS = 2.0
_CALL_SECONDS = 3.0
_FEW_FLOWS = 4  # more take longer to share their rate out
# What a sample must hold of each, so that one more or less at its edge hardly counts.
_LEAST_PERIODS = 7
_LEAST_BLOCKS = 25
_LEAST_BURSTS = 25
_LEAST_ROUND_TRIPS = 4
_LEAST_TIME_OUTS = 10
_LEAST_LOSSES = 6
_LEAST_TURNS = 2
_AMPLE = 2.5  # times the least
_LONGEST_SECONDS = 600


def usual_seconds(plan: Plan) -> float:
    case = plan.case
    if allowances.fills_queues(plan):
        return max(_CALL_SECONDS, queues.cycle_seconds(plan))
    settles_at_once = not case.impaired and case.layout != "bond" and case.compression != "lzo-adaptive"
    is_brief = plan.on_one_core and settles_at_once and plan.flow_count <= _FEW_FLOWS
    return BRIEF_SECONDS if is_brief else LONG_SECONDS


def least_seconds(plan: Plan) -> float:
    case = plan.case
    needs = [_LEAST_ROUND_TRIPS * allowances.loaded_round_trip_seconds(plan)]
    if case.traffic == "ping":
        return max(*needs, 2 * allowances.ping_interval_seconds(plan))
    needs += [_LEAST_PERIODS * plan.period_seconds]
    needs += [_LEAST_TURNS * turn(plan) for turn in (allowances.turn_seconds, allowances.process_turn_seconds)]
    needs += [_LEAST_BLOCKS * 8 * allowances.block_bytes(plan, way) / plan.bits_s(way) for way in case.directions]
    if tcp.sends_a_burst_each_round_trip(plan):
        needs += [_LEAST_BURSTS * plan.round_trip_seconds]
    if case.link_loss.percent and case.has_tcp:
        needs += [_LEAST_TIME_OUTS * allowances.time_out_seconds(plan)]
    if losses_s := tcp.losses_per_second(plan):
        needs += [_LEAST_LOSSES / losses_s]
    return max(needs)


def sample_seconds(plan: Plan, asked: float | None) -> float:
    """What was asked for, unless that is too short to give a right figure."""
    if (least := least_seconds(plan)) > max(_LONGEST_SECONDS, asked or 0):
        raise Unsupported(
            f"at {plan.slow_motion} times slow motion, a sample would take {least / 60:.0f} min. "
            "Use a faster link, less slow motion, or as many seconds as that."
        )
    if asked:  # less than TCP's whole cycle would catch the queue at a chance length
        return max(asked, least, queues.cycle_seconds(plan) if allowances.fills_queues(plan) else 0)
    return max(usual_seconds(plan), min(_AMPLE * least, _LONGEST_SECONDS))
