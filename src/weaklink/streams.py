"""Standard output and error. A reader that has gone away changes nothing of what a command does or returns."""

import os
import sys
from typing import TextIO

from weaklink.errors import HostError, printable


def write_data(data: str | bytes) -> None:
    """Text goes in the terminal's encoding. A file that says it is UTF-8 must be so anywhere, so it comes as bytes."""
    try:
        sys.stdout.buffer.write(data.encode(sys.stdout.encoding, errors="replace") if isinstance(data, str) else data)
        sys.stdout.flush()
    except OSError as error:
        _silence(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise HostError(f"Cannot write to standard output: {error.strerror}.") from None


def say(message: object) -> None:
    """Tells the user one line, on standard error."""
    write_message(printable(message))


def write_message(line: str) -> None:
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:  # a closed terminal or a full log must not stop the clean-up
        _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    """Python would try the unwritten text again as it ends, and change the exit code."""
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())
