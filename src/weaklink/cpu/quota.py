"""From a wanted share of a host core to a cgroup quota."""

import math
from dataclasses import dataclass

from weaklink.errors import Unsupported

PERIOD_US = 25_000
_SMALLEST_QUOTA_US = 2_000
_LONGEST_PERIOD_US = 1_000_000


@dataclass(frozen=True)
class Quota:
    quota_us: int
    period_us: int

    @property
    def share(self) -> float:
        return self.quota_us / self.period_us

    @property
    def longest_stall_ms(self) -> float:
        return (self.period_us - self.quota_us) / 1000


def quota_for(share: float) -> Quota:
    """A small share gets a longer period. It is never rounded up to fit."""
    period = max(PERIOD_US, math.ceil(_SMALLEST_QUOTA_US / share))
    if period > _LONGEST_PERIOD_US:
        raise Unsupported(f"this case needs {share:.3%} of a host core, less than a quota can give. Use fewer tunnels.")
    return Quota(round(share * period), period)


def slow_motion_for(load: float, room: float) -> int:
    """The smallest k at which `load` host cores' worth of work fits into `room`."""
    return max(1, math.ceil(load / room))
