"""The words of a command, as a run keeps and shows them."""

import shlex
from collections.abc import Sequence


def without_option(command: Sequence[str], option: str) -> list[str]:
    """Returns the words less an option and its value."""
    pairs = zip(["", *command], command, strict=False)
    return [word for before, word in pairs if option not in (before, word.partition("=")[0])]


def for_a_shell(arguments: Sequence[str]) -> str:
    """Returns weaklink's command as it can be pasted. A leading ~ is left for the shell to expand."""
    words = [f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word) for word in arguments]
    return " ".join(["weaklink", *words])
