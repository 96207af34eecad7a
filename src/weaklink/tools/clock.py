"""The lab's own monotonic clock, as a shell can read it."""

import re
from dataclasses import dataclass

UPTIME = "/proc/uptime"
COMMAND = f'read -r uptime _ <{UPTIME} && date "+clock $uptime %s.%N"'
_UPTIME_SLACK_SECONDS = 0.015  # uptime counts hundredths, and `date` takes a moment to start


@dataclass(frozen=True)
class Instant:
    uptime: float  # monotonic, but coarse
    wall: float  # fine, but it can be set

    def __sub__(self, earlier: "Instant") -> float:
        """Seconds of uptime. The wall clock only adds digits, where it agrees."""
        coarse, fine = self.uptime - earlier.uptime, self.wall - earlier.wall
        return fine if fine > 0 and abs(fine - coarse) <= _UPTIME_SLACK_SECONDS else coarse


def instants(output: str) -> list[Instant]:
    found = re.findall(r"^clock ([\d.]+) ([\d.]+)$", output, re.MULTILINE)
    return [Instant(float(uptime), float(wall)) for uptime, wall in found]


def uptimes(text: str) -> list[float]:
    """One for each time that UPTIME was read."""
    return [float(line.split()[0]) for line in text.splitlines()]
