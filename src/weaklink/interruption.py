"""Ctrl-C and SIGTERM set a flag that every wait looks at, so that clean-up itself is never cut short."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from weaklink.errors import Interrupted

_POLL_SECONDS = 0.1
_requested = False


def request_stop(*_: object) -> None:
    global _requested
    _requested = True


def check() -> None:
    if _requested:
        raise Interrupted("Interrupted.")


def sleep(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        check()
        time.sleep(min(left, _POLL_SECONDS))
    check()


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    """Poll quickly at first, since most waits are over in milliseconds."""
    started = time.monotonic()
    while not condition():
        waited = time.monotonic() - started
        if waited > seconds:
            return False
        sleep(min(0.002 + waited / 10, _POLL_SECONDS))
    return True


@contextmanager
def deferred() -> Iterator[None]:
    """Within this block a signal raises `Interrupted` at the next wait, and nowhere else."""
    global _requested
    is_outermost = signal.getsignal(signal.SIGINT) is not request_stop
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup is respected
        signals.append(signal.SIGHUP)
    before = {number: signal.signal(number, request_stop) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if is_outermost:
            _requested = False
