"""Runs git, and finds repositories and commits."""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from weaklink.errors import HostError, InputError, quoted

# A hook of git's sets these, and they would hold for whichever repository is asked about.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_LEAVING_NO_TRACE = ("core.hooksPath=/dev/null", "core.splitIndex=false", "core.fsmonitor=false", "gc.auto=0")


class GitFailed(HostError):
    pass


def git(folder: Path, *arguments: str | Path, environment: Mapping[str, str] | None = None, fine: int = 0) -> str:
    """Returns its output. `fine` is an exit code that is no failure, besides 0."""
    inherited = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    settings = [word for each in _LEAVING_NO_TRACE for word in ("-c", each)]
    try:
        done = subprocess.run(
            ["git", "-C", folder, *settings, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**inherited, "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", **(environment or {})},
        )
    except OSError as error:
        raise HostError(f"Cannot run git: {error.strerror}. Install it, or name the base's file yourself.") from None
    if done.returncode not in (0, fine):
        raise GitFailed(f"git failed: {' '.join(os.fsdecode(done.stderr).split())[-400:]}")
    return os.fsdecode(done.stdout)


def listed(folder: Path, *arguments: str | Path, environment: Mapping[str, str] | None = None) -> list[str]:
    """Returns the entries of a command that was given -z."""
    return git(folder, *arguments, environment=environment, fine=1).split("\0")[:-1]


def top_of(path: Path) -> Path:
    """Returns the checkout that a path is in. A submodule counts as part of it, unless the user stands in that."""
    folder = next(each for each in (path.absolute(), *path.absolute().parents) if os.path.isdir(each))  # noqa: PTH112
    try:
        top = Path(git(folder, "rev-parse", "--show-toplevel").removesuffix("\n"))
    except GitFailed as error:
        cure = "If the checkout is in a folder of its own, begin each name with that folder."
        raise InputError(f"{path} is not in a checkout that git can read ({error}). {cure}") from None
    while not Path.cwd().is_relative_to(top) and (outer := git(top, "rev-parse", "--show-superproject-working-tree")):
        top = Path(outer.removesuffix("\n"))
    return top


def find_commit(top: Path, ref: str) -> str | None:
    return git(top, "rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}", fine=1).strip() or None


def commit_of(top: Path, ref: str) -> str:
    """Returns its full name, or says how to fetch it."""
    try:
        if commit := find_commit(top, ref):
            return commit
    except GitFailed:  # such as a branch with no upstream
        pass
    again = "" if is_full_name(ref) or is_relative(ref) else ", then give --base-ref FETCH_HEAD"
    raise InputError(
        f"The base {quoted(ref)} is not a commit in this checkout, so nothing was compared. "
        f"Check its spelling, or fetch it: `{in_words(top, fetching(top, ref))}`{again}."
    )


def is_full_name(ref: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{40,64}", ref))


def is_relative(ref: str) -> bool:
    return bool(re.search(r"[~^]", ref))


def fetching(top: Path, ref: str) -> list[str]:
    """Returns git's arguments for getting a commit. A checkout with all its history is not made shallow."""
    is_shallow = git(top, "rev-parse", "--is-shallow-repository").strip() == "true"
    if is_relative(ref):
        return ["fetch", *(["--unshallow"] if is_shallow else []), "origin"]
    name = ref.removeprefix("refs/remotes/").removeprefix("origin/")
    return ["fetch", *(["--depth=1"] if is_shallow else []), "origin", *(["--"] if name.startswith("-") else []), name]


def in_words(folder: Path, arguments: list[str]) -> str:
    """Returns the command as it can be pasted here."""
    elsewhere = [] if Path.cwd().is_relative_to(folder) else ["-C", os.path.relpath(folder)]
    return shlex.join(["git", *elsewhere, *arguments])
