"""Every file and folder that weaklink writes for a user. `checked_output` alone decides what may be replaced."""

import contextlib
import os
import re
import secrets
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from weaklink.errors import HostError, InputError
from weaklink.files import sudo_user
from weaklink.streams import write_data

_STANDARD_OUTPUT = Path("-")
_USUAL_MODE = 0o666  # before the umask
_PRIVATE_MODE = 0o600
_WRITABLE = 0o222  # by anyone; root would pass any other test
_START_BYTES = 4096


@dataclass(frozen=True)
class Rules:
    """What an output may take the place of."""

    endings: Collection[str] = ()  # of the format being written; with none, nothing is ever replaced
    protected: Collection[Path] = ()  # what the command reads, and what else it writes
    is_folder: bool = False
    root_element: str = ""  # how that of this XML format begins; a router's config.xml has another


class _Way(Enum):
    STANDARD_OUTPUT = auto()
    APPEND = auto()  # to a pipe, a device or a file that the shell has opened
    REPLACE = auto()


@dataclass(frozen=True)
class Output:
    path: Path  # as the user knows it
    flag: str  # that named it
    rules: Rules
    way: _Way

    @property
    def is_standard_output(self) -> bool:
        return self.way is _Way.STANDARD_OUTPUT

    def write(self, text: str | bytes, *, private: bool = False) -> None:
        """A file is replaced whole or not at all. It keeps its mode and owner, and a link to it stays a link."""
        way = checked_output(self.path, self.rules, self.flag).way  # minutes of measuring may have passed
        content = text.encode() if isinstance(text, str) else text
        if way is _Way.STANDARD_OUTPUT:
            write_data(content)
            return
        with _failure_reported(self.path), contextlib.suppress(BrokenPipeError):
            if way is _Way.APPEND:
                with self.path.open("ab") as file:
                    file.write(content)
            else:
                _replace(real_path(self.path), content, _PRIVATE_MODE if private else _USUAL_MODE)


def checked_output(path: Path, rules: Rules, flag: str = "") -> Output:
    """Refuses a path whose writing would harm something. Call it before any work."""
    named = f"{flag} {path}".strip()
    if path == _STANDARD_OUTPUT and not rules.is_folder:
        return Output(path, flag, rules, _Way.STANDARD_OUTPUT)
    if str(path).startswith("-"):
        raise InputError(f"{named}: this looks like an option. Give {flag or 'it'} a name of its own.")
    try:
        target = real_path(path := Path(os.path.expanduser(path)))  # noqa: PTH111 - pathlib's fails on an unknown user
        if ".." in path.parts and not path.exists():  # making its folders would leave some behind, or find another file
            path = target
        way = _way(path, target, rules)
    except OSError as error:
        raise InputError(f"{named}: cannot use it: {error.strerror}. Choose another name.") from None
    except _Refusal as refusal:
        raise InputError(f"{named} {refusal}") from None
    return Output(path, flag, rules, way)


class _Refusal(Exception):
    pass


def _root_element(path: Path) -> str | None:
    with path.open("rb") as file:
        found = re.search(rb"<([A-Za-z][\w-]{0,40})", file.read(_START_BYTES))
    return found[1].decode() if found else None


def _way(path: Path, target: Path, rules: Rules) -> _Way:
    if any(_is_same(target, each) for each in rules.protected):
        raise _Refusal("is a file that this command itself uses, so it is never overwritten. Choose another name.")
    try:
        found = path.stat()
    except FileNotFoundError:
        return _Way.REPLACE
    if rules.is_folder:
        if not stat.S_ISDIR(found.st_mode) or any(path.iterdir()):
            raise _Refusal("exists, and is never overwritten. Choose another name.")
        return _Way.REPLACE
    if stat.S_ISDIR(found.st_mode):
        raise _Refusal("is a folder, and is never overwritten. Name a file.")
    if _is_open_as(found, 1):
        return _Way.STANDARD_OUTPUT
    if not stat.S_ISREG(found.st_mode) or _is_open_as(found, 2):
        return _Way.APPEND
    if not rules.endings:
        raise _Refusal("exists, and is never overwritten. Remove it, or choose another name.")
    if found.st_size and target.suffix.lower() not in rules.endings:
        leads = f"leads to {target.name}, which " if path.is_symlink() else ""
        raise _Refusal(
            f"{leads}exists, and is never overwritten, since its name does not end in {' or '.join(rules.endings)}. "
            "If this option's own name was forgotten, add it; otherwise remove the file first."
        )
    if rules.root_element and (root := _root_element(target)) and not root.startswith(rules.root_element):
        raise _Refusal(f"holds other XML (<{root}>), and is never overwritten. Choose another name.")
    if not (found.st_mode & _WRITABLE and os.access(target, os.W_OK)):
        raise _Refusal("is read-only, and is never overwritten. Choose another name.")
    return _Way.REPLACE


def real_path(path: Path) -> Path:
    """Returns where a path leads, through links and through folders that are yet to be made."""
    return Path(os.path.realpath(path))


def _is_same(target: Path, other: Path) -> bool:
    with contextlib.suppress(OSError):
        return target.samefile(other)
    return target == real_path(other)


def _is_open_as(found: os.stat_result, descriptor: int) -> bool:
    with contextlib.suppress(OSError):
        return os.path.samestat(found, os.fstat(descriptor))
    return False


@contextlib.contextmanager
def _failure_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HostError(f"{path}: cannot write it: {error.strerror}.") from None


def _replace(target: Path, content: bytes, new_mode: int) -> None:
    make_folder(target.parent)
    old = target.stat() if target.exists() else None
    draft = target.with_name(f".weaklink-{secrets.token_hex(8)}")
    handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _PRIVATE_MODE if old else new_mode)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
        if old:
            with contextlib.suppress(OSError):  # only root may give a file away
                os.chown(draft, old.st_uid, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        else:
            hand_to_user(draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_own_file(path: Path, text: str) -> None:
    """For a file whose name weaklink chose, in a run's folder or the cache."""
    checked_output(path, Rules([path.suffix])).write(text)


def hand_to_user(path: Path) -> None:
    """What is made under sudo belongs to the user."""
    if owner := sudo_user():
        with contextlib.suppress(OSError):  # some file systems have no owners
            os.chown(path, *owner, follow_symlinks=False)


def make_folder(path: Path) -> None:
    target = real_path(path)
    for folder in [*reversed(target.parents), target]:
        if not folder.is_dir():
            folder.mkdir(exist_ok=True)
            hand_to_user(folder)
