"""ping's arguments and output."""

import re


def ping_arguments(source: str, target: str, interval: float, count: int | None = None, deadline: int = 0) -> list[str]:
    """With a deadline, ping keeps trying until `count` answers have come."""
    arguments = ["ping", "-n", "-I", source, "-i", f"{interval:.3f}"]
    return [*arguments, *(["-c", str(count)] if count else []), *(["-w", str(deadline)] if deadline else []), target]


def round_trips_ms(output: str) -> list[float]:
    return [float(time) for time in re.findall(r"time=([\d.]+) ms$", output, re.MULTILINE)]
