"""Which files a user's file may name. Such files arrive in pull requests, and we may be root."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from weaklink.errors import quoted

_ROOT = Path("/")
_mirrors: list[Path] = []


class NotThere(ValueError):
    """A path that a file names leads to nothing that may be read."""


@contextmanager
def mirroring(folder: Path) -> Iterator[None]:
    """Makes a folder stand for the file system's root in a commit. No path leads from there to today's files."""
    _mirrors.append(folder.resolve())
    try:
        yield
    finally:
        _mirrors.pop()


def _root_of(path: Path) -> Path:
    return next((mirror for mirror in _mirrors if path.is_relative_to(mirror)), _ROOT)


def _under(root: Path, path: Path) -> Path:
    return path if path.is_relative_to(root) else root / path.relative_to(_ROOT)


def original(path: Path) -> Path:
    """Returns the absolute path that this one stands for."""
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 - pathlib's keeps `..`
    return _ROOT / absolute.relative_to(_root_of(absolute))


def short_name(path: Path) -> str:
    """Returns a path as the user would type it here."""
    known = original(path)
    return str(known.relative_to(Path.cwd()) if known.is_relative_to(Path.cwd()) else known)


def working_directory_for(folder: Path) -> Path:
    return _under(_root_of(folder.resolve()), Path.cwd())


def reachable(written: str | Path, folder: Path) -> Path:
    """Returns where a path leads, if that is under the folder of the file that names it, or the working directory."""
    try:
        folder = folder.resolve()
        root = _root_of(folder)
        path = _under(root, folder / written).resolve()
    except (OSError, ValueError, RuntimeError):
        raise NotThere(f"{quoted(written)} is not a usable path. Check its spelling.") from None
    allowed = [each for each in (folder, working_directory_for(folder)) if each != root]
    if not (path.parent == folder or any(map(path.is_relative_to, allowed))):
        raise NotThere(f"{quoted(written)} lies outside this file's folder and the working directory. Move it there.")
    return path


def confined_file(written: str, folder: Path) -> Path:
    """Returns the regular file that a path leads to, if it is within reach."""
    if not os.path.isfile(path := reachable(written, folder)):  # noqa: PTH113 - pathlib's fails on a long name
        raise NotThere(f"{quoted(written)} is not a file. Paths are relative to the file that names them.")
    return path
