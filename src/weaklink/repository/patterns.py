"""The files that names and patterns stand for, today and in a commit."""

import fnmatch
import glob
import os
from collections.abc import Sequence
from pathlib import Path

from weaklink.errors import InputError, quoted
from weaklink.reach import original
from weaklink.repository.commit import Commit

_MOST_FILES = 2000


def is_pattern(word: str) -> bool:
    return not os.path.lexists(word) and any(mark in word for mark in "*?[")


def absolute(word: str | Path, top: Path | None = None) -> Path:
    """Links are followed only to get into the checkout. Within it, a commit may have changed them."""
    path = Path(os.path.abspath(word))  # noqa: PTH100 - pathlib's keeps `..`
    return path if top and path.is_relative_to(top) else path.parent.resolve() / path.name


def matches(pattern: str, commit: Commit | None = None) -> list[Path]:
    """Returns the files that match today, then those that matched only in the commit. `**` is any depth of folders."""
    top = commit.top if commit else None
    whole = os.path.normpath(Path(glob.escape(str(Path.cwd())), pattern))
    found = _files(whole)
    if commit:
        found += [original(each) for each in _files(glob.escape(str(commit.mirror)) + whole)]
    if len(paths := list(dict.fromkeys(absolute(each, top) for each in found))) > _MOST_FILES:
        raise InputError(f"{quoted(pattern)} matches over {_MOST_FILES:,} files. Narrow it.")
    return paths


def _files(pattern: str) -> list[Path]:
    return [path for path in map(Path, sorted(glob.glob(pattern, recursive=True))) if not path.is_dir()]  # noqa: PTH207


def may_reach_into(pattern: str, folder: Path) -> bool:
    wanted = Path(os.path.abspath(pattern)).parts  # noqa: PTH100
    for part, name in zip(wanted, folder.parts, strict=False):
        if part == "**":
            return True
        if not (part == name or fnmatch.fnmatch(name, part)):
            return False
    return len(wanted) > len(folder.parts)


def removed_beside(paths: Sequence[Path], commit: Commit) -> list[Path]:
    """Returns what a pattern would have matched in the commit, if the shell expanded it to these."""
    kinds = [(path.parent, path.suffix) for path in paths]
    shared = {kind for kind in kinds if kinds.count(kind) > 1}
    gone = (path for path in commit.files if (path.parent, path.suffix) in shared and not os.path.lexists(path))
    return sorted(path for path in gone if path not in commit.renames.values() and commit.is_checked_out(path))
