"""Finds and reads users' files, with care."""

import contextlib
import os
import pwd
import re
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import ftfy

from weaklink.errors import Unreadable, quoted, suggestion

MAX_INPUT_BYTES = 1_000_000


def read_bytes(path: Path) -> bytes:
    try:
        mode = path.stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISFIFO(mode)):
            raise Unreadable(f"{path}: this is not a file. Name a text file.")
        with path.open("rb") as file:
            content = file.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise Unreadable(f"{path}: cannot read it: {error.strerror}. Check the path.") from None
    if len(content) > MAX_INPUT_BYTES:
        raise Unreadable(f"{path}: the file is over 1 MB. Check that it is the right one, or shorten it.")
    return content


def decoded(content: bytes, path: Path) -> tuple[str, str]:
    """Returns the text of a file in any usual encoding, and that encoding."""
    try:
        text, encoding = ftfy.guess_bytes(content)
    except UnicodeDecodeError:
        raise Unreadable(f"{path}: this UTF-16 file is cut short or garbled. Save it again.") from None
    if "\0" in text:
        raise Unreadable(f"{path}: this is a binary file. Name a text file.")
    return text, encoding


def plain(text: str) -> str:
    """Returns it with plain line ends, and without the no-break and zero-width spaces that web pages carry."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    return text.translate({0xA0: " ", 0x202F: " ", 0x200B: None, 0xFEFF: None})


def read_text(path: Path) -> str:
    return plain(decoded(read_bytes(path), path)[0])


def find_file(what: str, name: str, known: Iterable[str], *places: Path | None) -> Path:
    """The first of these that is there. `known` are the shipped ones, for the suggestion."""
    for path in filter(None, places):
        with contextlib.suppress(OSError):  # such as a name that is too long
            if path.exists() and not path.is_dir():
                return path
    raise Unreadable(f"There is no {what} {quoted(name)}. {suggestion(name, known)}")


def sudo_user() -> tuple[int, int] | None:
    """Returns the user and group that called sudo, if this runs under it."""
    user, group = os.environ.get("SUDO_UID", ""), os.environ.get("SUDO_GID", "")
    return (int(user), int(group)) if os.geteuid() == 0 and user.isdigit() and group.isdigit() else None


def _sudo_users_home() -> str:
    if owner := sudo_user():
        with contextlib.suppress(KeyError):
            return pwd.getpwuid(owner[0]).pw_dir
    return ""


def cache_folder() -> Path:
    if chosen := os.environ.get("WEAKLINK_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path(_sudo_users_home() or Path.home()) / ".cache") / "weaklink"


def without_home(text: str) -> str:
    """Returns the text with ~ for each home folder, since results are shared and such a path names its owner."""
    own = {os.environ.get("HOME", ""), _sudo_users_home()}
    return _home_pattern(frozenset(home.rstrip("/") for home in own)).sub("~", text) if "/" in text else text


@cache
def _home_pattern(own: frozenset[str]) -> re.Pattern[str]:
    homes = [
        *map(re.escape, sorted(filter(None, own), key=len, reverse=True)),
        r"(?:/var)?/(?:home|Users)/[\w.@+-]+",
        "/root",
    ]
    return re.compile(rf"(?<![\w./~-])(?:\.\./)*(?:\.\.)?(?:{'|'.join(homes)})(?![\w.@+-])")


def without_homes(data: Any) -> Any:
    """Does that to every text within JSON data."""
    if isinstance(data, dict):
        return {without_home(key): without_homes(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(without_homes, data))
    return without_home(data) if isinstance(data, str) else data
