"""ping's arguments and output."""

import re


def ping_arguments(
    source: str, target: str, interval: float, count: int | None = None, deadline: int = 0, size: int | None = None
) -> list[str]:
    """With a deadline, ping keeps trying until `count` answers have come."""
    arguments = ["ping", "-n", "-O", "-I", source, "-i", f"{interval:.3f}", *(["-s", str(size)] if size else [])]
    return [*arguments, *(["-c", str(count)] if count else []), *(["-w", str(deadline)] if deadline else []), target]


def answers(output: str) -> list[tuple[int, float]]:
    """Each one's number, from 1, and its round trip in milliseconds."""
    found = re.findall(r"icmp_seq=(\d+) .*time=([\d.]+) ms$", output, re.MULTILINE)
    return [(int(number), float(time)) for number, time in found]


def count_sent(output: str) -> int:
    """With -O, ping also names those that are not answered by the time of the next."""
    return max(map(int, re.findall(r"icmp_seq=(\d+)", output)), default=0)
