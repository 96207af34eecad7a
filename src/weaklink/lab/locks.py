"""File locks between runs. The kernel drops them when a process dies, however it dies."""

import contextlib
import fcntl
import hashlib
import os
import re
import secrets
import socket
from collections.abc import Iterator
from pathlib import Path

from weaklink import interruption
from weaklink.errors import HostError
from weaklink.lab.commands import run_command
from weaklink.streams import say
from weaklink.tools import topology
from weaklink.tools.kernel import split_files
from weaklink.tools.topology import Cores, fastest_cores

# Not TMPDIR: runs by different users must meet here.
_FOLDER = Path("/tmp")
_THIS_MACHINE = hashlib.sha256(socket.gethostname().encode()).hexdigest()[:4]


def _try_lock(name: str) -> int | None:
    path = _FOLDER / f"weaklink-{name}.lock"
    try:
        with contextlib.suppress(FileExistsError):
            created = os.open(path, os.O_CREAT | os.O_EXCL, 0o444)
            os.fchmod(created, 0o444)
            os.close(created)
        handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        raise HostError(f"{path}: cannot open this lock: {error.strerror}.") from None
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(handle)
        return None
    return handle


def _forget(run: str, handle: int) -> None:
    with contextlib.suppress(OSError):
        (_FOLDER / f"weaklink-run-{run}.lock").unlink()
    os.close(handle)


@contextlib.contextmanager
def run_label() -> Iterator[str]:
    """A fresh label for all that a run makes. It counts as alive within this block."""
    run = _THIS_MACHINE + secrets.token_hex(4)
    handle = _try_lock(f"run-{run}")
    assert handle is not None
    try:
        yield run
    finally:
        _forget(run, handle)


def is_dead(run: str) -> bool:
    """A label from another machine that shares this Docker engine is never taken for dead."""
    if not re.fullmatch(_THIS_MACHINE + "[0-9a-f]{8}", run) or (handle := _try_lock(f"run-{run}")) is None:
        return False
    _forget(run, handle)
    return True


def own_cores() -> Cores:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    return fastest_cores(split_files(run_command(["sh", "-c", topology.COMMAND])), allowed)


@contextlib.contextmanager
def locked_cores(available: Cores, fewest: int = 1, most: int = 1, machine: str = "") -> Iterator[list[int]]:
    """Takes up to `most` cores that are free of other runs. It holds none while it waits, so it cannot deadlock.

    `machine` names whose cores they are, if not this one's.
    """
    held: dict[int, int] = {}

    def release() -> None:
        while held:
            os.close(held.popitem()[1])

    def take() -> bool:
        for thread, core in reversed(list(available.threads.items())):  # core 0 serves the most interrupts
            if len(held) < most and (handle := _try_lock(f"{machine}core-{core}")) is not None:
                held[thread] = handle
        if len(held) < fewest:
            release()
        return bool(held)

    try:
        if not take():
            say(f"Waiting for {fewest} free host core{'s' * (fewest > 1)}: another weaklink run is measuring.")
            while not take():
                interruption.sleep(0.3 + secrets.randbelow(200) / 1000)
        yield list(held)
    finally:
        release()
