"""The failures that users are told about, and the exit code of each."""

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum


class Exit(IntEnum):
    FINE = 0
    FAILED = 1
    BAD_INPUT = 2
    HOST_CANNOT = 3
    INCONCLUSIVE = 4
    INTERRUPTED = 130


class WeaklinkError(Exception):
    exit_code = Exit.FAILED


class InputError(WeaklinkError):
    exit_code = Exit.BAD_INPUT


class Unreadable(InputError):
    """A file is missing, or not of a kind that weaklink reads. That does not show that anything is wrong with it."""


class HostError(WeaklinkError):
    """This host lacks something; the message gives the cure."""

    exit_code = Exit.HOST_CANNOT


class Unsupported(HostError):
    """This host cannot run one case. The others still run."""


class Withheld(Unsupported):
    """A sample ran, but its rate cannot be trusted. Another may do better."""


class SampleError(WeaklinkError):
    """What ran was not what was asked for, or did not finish. It fails one case."""


class DoesNotWork(SampleError):
    """OpenVPN ended, or carried nothing. Other failures may be the lab's, or show only that a case is unproved."""


class BrokenPath(DoesNotWork):
    """The set-up itself does not work on this path, because its packets do not fit."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"broken: {cause}")


class StepFailed(SampleError):
    """A step of wiring the lab failed, most likely for want of a kernel module."""


class QuotaNotHeld(SampleError):
    """A CPU quota was refused, changed or not enforced."""


class RetryableError(SampleError):
    """It says nothing of the case, so the sample is tried again."""


class Interrupted(WeaklinkError):
    exit_code = Exit.INTERRUPTED


def printable(text: object) -> str:
    """One line that neither a terminal nor the log of GitHub Actions would take for a command."""
    line = "".join(letter if letter.isprintable() else " " if letter.isspace() else "?" for letter in str(text))
    return re.sub(r"^(\s*):(?=:)", r"\1: ", line).replace("##[", "## [")


def quoted(text: object) -> str:
    """Users' text, made safe to print and short enough to read."""
    shown = printable(str(text)[:200])
    return f'"{shown[:77]}..."' if len(shown) > 80 else f'"{shown}"'


def some_of(names: Sequence[str], most: int = 3) -> str:
    """Returns them as a list in words, cut short where it is long."""
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else "".join(names)


def suggestion(typed: str, choices: Iterable[str]) -> str:
    by_lower_case = {choice.lower(): choice for choice in choices}
    typed = typed.lower()[:100]
    close = difflib.get_close_matches(typed, by_lower_case, n=5, cutoff=0.6)
    if close:
        # Swapped letters are the commonest slip, and difflib does not favour them.
        def likeness(choice: str) -> tuple[bool, float, int]:
            same_places = sum(ours == theirs for ours, theirs in zip(typed, choice, strict=False))
            return sorted(choice) == sorted(typed), difflib.SequenceMatcher(None, typed, choice).ratio(), same_places

        best = max(close, key=likeness)
        return f"Did you mean {by_lower_case[best]}?"
    names = list(by_lower_case.values())
    return f"Choose from: {', '.join(names[:14])}{', ...' if len(names) > 14 else '.'}"


@contextmanager
def own_faults_named(doing: str) -> Iterator[None]:
    """For work on input that has been checked already, so that the user does not go looking for a fault in it."""
    try:
        yield
    except WeaklinkError:
        raise
    except Exception as error:
        raise WeaklinkError(
            f"weaklink failed while {doing}: {type(error).__name__}: {error}. The fault is its own; please report it."
        ) from None
