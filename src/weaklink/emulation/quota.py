"""From a wanted share of a host core to a cgroup quota."""

import math

from weaklink.errors import Unsupported
from weaklink.tools.kernel import Quota

ROOM = 0.72  # of one host core; on a fuller one, short stalls of the host cost a node its quota
PERIOD_US = 25_000  # short enough for TCP's window to cover a stall
WHOLE_PERCENT = 0.01  # under systemd, runc rounds every quota up to this much of a core
_PERIOD_STEP_US = 2_500  # a whole percent of such a period, and of 23/25 of it, is a whole number
_SMALLEST_QUOTA_US = 2_000  # twice the kernel's least
_LONGEST_PERIOD_US = 1_000_000  # the kernel's most
ODD_QUOTA = Quota(2102, PERIOD_US)  # 8.408%, which shows whether an engine rounds


def quota_for(share: float) -> Quota:
    """A small share gets a longer period. It is never rounded up to fit."""
    period = max(PERIOD_US, _PERIOD_STEP_US * math.ceil(_SMALLEST_QUOTA_US / share / _PERIOD_STEP_US))
    if period > _LONGEST_PERIOD_US:
        raise Unsupported(
            f"this case needs {share:.3%} of a host core, less than a quota can give. "
            "Use less slow motion, fewer tunnels or larger packets."
        )
    return Quota(round(share * period), period)


def grantable(share: float, step: float, most: float = 1) -> float:
    """The nearest share, up to `most`, that an engine with such steps leaves as it is. A step of 0 means any share."""
    if not step:
        return share
    if not (steps := min(max(1, round(share / step)), math.floor(most / step))):
        raise Unsupported(
            f"this case needs {share:.2%} of a host core for each emulated core, and this engine gives no less than "
            f"{step:.0%}. Use fewer tunnels, or --backend netns."
        )
    return steps * step


def rounded_up(share: float, step: float) -> float:
    return math.ceil(round(share / step, 6)) * step if step else share


def slow_motion_for(load: float) -> int:
    """The smallest k at which so many host cores' worth of work fits into one."""
    return max(1, math.ceil(load / ROOM))
