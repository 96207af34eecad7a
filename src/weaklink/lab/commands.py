"""Runs programs on the host."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence

from weaklink import interruption
from weaklink.errors import HostError, Interrupted

# Debian keeps ip, tc and openvpn off an ordinary user's PATH.
SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/local/sbin", "/usr/sbin", "/sbin"])


def find_program(name: str) -> str | None:
    return shutil.which(name, path=SEARCH_PATH)


def run_command(
    arguments: Sequence[str],
    *,
    environment: Mapping[str, str] | None = None,
    timeout: float = 180,
    interruptible: bool = False,
) -> str:
    """Its output. It has its own session, so Ctrl-C cannot leave a step half done."""
    try:
        process = subprocess.Popen(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env={**os.environ, "PATH": SEARCH_PATH, **(environment or {})},
            start_new_session=True,
        )
    except OSError as error:
        raise HostError(f"cannot run {arguments[0]}: {error.strerror}") from None
    deadline = time.monotonic() + timeout
    try:
        while True:
            try:
                output, errors = process.communicate(timeout=0.2)
                break
            except subprocess.TimeoutExpired:
                if interruptible:
                    interruption.check()
                if time.monotonic() > deadline:
                    raise HostError(f"`{' '.join(arguments[:3])}` gave no answer in {timeout:.0f} s") from None
    except (HostError, Interrupted, KeyboardInterrupt):
        _end(process)
        raise
    if process.returncode:
        raise HostError(f"`{' '.join(arguments[:3])}` failed: {last_lines(errors or output)}")
    return output


def _end(process: "subprocess.Popen[str]") -> None:
    for number, patience in ((signal.SIGTERM, 20), (signal.SIGKILL, 5)):
        try:
            os.killpg(process.pid, number)
            process.communicate(timeout=patience)
        except subprocess.TimeoutExpired:
            continue
        except ProcessLookupError:
            pass
        return


def succeeds(arguments: Sequence[str], timeout: float = 30) -> bool:
    try:
        run_command(arguments, timeout=timeout)
    except HostError:
        return False
    return True


def last_lines(text: str, count: int = 3) -> str:
    return " | ".join(line.strip() for line in text.strip().splitlines()[-count:])[-500:] or "no output"
