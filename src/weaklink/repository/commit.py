"""A commit's files, copied out beside the checkout. Its working tree and its index are only read."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from weaklink import reach
from weaklink.files import MAX_INPUT_BYTES
from weaklink.repository.git import GitFailed, commit_of, fetching, git, in_words, listed

_SUBMODULE, _LINK = "160000", "120000"  # git's modes
_SKIPPED = "S"  # the tag of a file that a sparse checkout leaves out


@dataclass
class Commit:
    """All paths are today's own, and absolute. `then` gives the copy of one."""

    top: Path
    name: str
    scratch: Path
    files: set[Path] = field(default_factory=set)
    submodules: dict[Path, str] = field(default_factory=dict)  # the commit of each
    unfetched: dict[Path, str] = field(default_factory=dict)  # submodules that could not be copied, with the cure

    @property
    def mirror(self) -> Path:
        return self.scratch / "root"

    def then(self, path: Path) -> Path:
        return self.mirror / path.relative_to("/")

    def in_users_terms(self, message: str) -> str:
        return message.replace(f"{self.then(Path.cwd())}/", "").replace(str(self.mirror), "")

    def has_changed(self, path: Path) -> bool:
        before, now = (each.read_bytes() if each.is_file() else None for each in (self.then(path), path))
        return before != now

    def why_unknown(self, path: Path) -> str | None:
        """Returns the cure, if the path lies in a submodule that could not be copied."""
        return next((cure for folder, cure in self.unfetched.items() if path.is_relative_to(folder)), None)

    def is_ignored(self, path: Path) -> bool:
        return bool(git(path.parent, "check-ignore", "--", path.name, fine=1))

    def has_untracked_files(self) -> bool:
        return bool(listed(self.top, "ls-files", "-z", "--others", "--directory", "--no-empty-directory"))

    @cached_property
    def not_checked_out(self) -> dict[Path, str]:
        """The files that a sparse checkout leaves out, and the submodules that are empty, with git's name for each."""
        found = {}
        for entry in listed(self.top, "ls-files", "-z", "-t", "--stage"):
            (tag, mode, name, _), path = entry.split("\t", 1)[0].split(), self.top / entry.split("\t", 1)[1]
            if (tag == _SKIPPED and not path.exists()) or (mode == _SUBMODULE and not (path / ".git").exists()):
                found[path] = name
        return found

    @cached_property
    def renames(self) -> dict[Path, Path]:
        """The earlier path of each renamed file, as git would see it if all files were staged in one repository."""
        gone = [path for path in self.files if not os.path.lexists(path) and self.is_checked_out(path)]
        if not gone:
            return {}
        tracked = listed(self.top, "ls-files", "-z", "--cached", "--recurse-submodules")
        untracked = listed(self.top, "ls-files", "-z", "--others", "--exclude-standard")
        added = {self.top / name for name in (*tracked, *untracked)} - self.files
        self._gather("gone", {path: self.then(path) for path in gone})
        self._gather("added", {path: path for path in added})
        options = ["--no-index", "--no-ext-diff", "--find-renames", "-l0", "--diff-filter=R", "--name-status", "-z"]
        words = listed(self.scratch, "diff", *options, "gone", "added")
        return {
            self.top / new.removeprefix("added/"): self.top / old.removeprefix("gone/")
            for old, new in zip(words[1::3], words[2::3], strict=True)
        }

    def is_checked_out(self, path: Path) -> bool:
        return not any(each in self.not_checked_out for each in (path, *path.parents))

    def _gather(self, folder: str, sources: dict[Path, Path]) -> None:
        (self.scratch / folder).mkdir()
        for path, source in sources.items():
            if source.is_file() and source.stat().st_size <= MAX_INPUT_BYTES and os.access(source, os.R_OK):
                (copy := self.scratch / folder / path.relative_to(self.top)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, copy)

    def copy_out(self, git_folder: Path, name: str, folder: Path) -> None:
        """Copies the repository whose files belong in `folder`, and its submodules."""
        (target := self.then(folder)).mkdir(parents=True, exist_ok=True)
        apart = {
            "GIT_DIR": str(git_folder),
            "GIT_WORK_TREE": str(target),
            "GIT_INDEX_FILE": str(self.scratch / "index"),
        }
        git(target, "-c", "core.sparseCheckout=false", "read-tree", name, environment=apart)
        git(target, "checkout-index", "--all", environment=apart)
        for entry in listed(target, "ls-files", "-z", "--stage", environment=apart):
            (mode, held, _), path = entry.split("\t", 1)[0].split(), folder / entry.split("\t", 1)[1]
            if mode == _SUBMODULE:
                self._copy_submodule(git_folder, folder, path, held)
                continue
            self.files.add(path)
            if (
                mode == _LINK
                and self.then(path).is_symlink()
                and (leads_to := self.then(path).readlink()).is_absolute()
            ):
                self.then(path).unlink()  # or it would lead to today's file
                self.then(path).symlink_to(self.then(leads_to))

    def _copy_submodule(self, outer_git_folder: Path, outer: Path, folder: Path, name: str) -> None:
        self.submodules[folder] = name
        is_checked_out = (folder / ".git").exists()
        try:
            git_folder = git_folder_of(folder) if is_checked_out else self._kept(outer_git_folder, outer, folder)
            self.copy_out(git_folder, name, folder)
        except GitFailed:
            commands = [] if is_checked_out else [in_words(self.top, ["submodule", "update", "--init", "--recursive"])]
            commands.append(in_words(folder, fetching(folder, name) if is_checked_out else ["fetch", "origin", name]))
            self.unfetched[folder] = (
                f"the base's commit of the submodule {reach.short_name(folder)} is not in this checkout. "
                f"Fetch it: `{' && '.join(commands)}`"
            )

    def _kept(self, outer_git_folder: Path, outer: Path, folder: Path) -> Path:
        """Returns where git keeps a submodule that has been moved or removed."""
        query = [
            "config",
            "-z",
            "--file",
            str(self.then(outer) / ".gitmodules"),
            "--get-regexp",
            r"^submodule\..*\.path$",
        ]
        for entry in listed(self.scratch, *query):
            key, _, path = entry.partition("\n")
            if outer / path == folder:
                return outer_git_folder / "modules" / key.removeprefix("submodule.").removesuffix(".path")
        raise GitFailed(f"{folder} is not listed in .gitmodules")


def git_folder_of(top: Path) -> Path:
    return Path(git(top, "rev-parse", "--absolute-git-dir").removesuffix("\n"))


@contextmanager
def copied_out(top: Path, ref: str) -> Iterator[Commit]:
    """While it lasts, a file in the copy can name only what the commit holds."""
    name = commit_of(top, ref)
    with tempfile.TemporaryDirectory(prefix="weaklink-base-") as scratch:
        commit = Commit(top, name, Path(scratch).resolve())
        commit.copy_out(git_folder_of(top), name, top)
        with reach.mirroring(commit.mirror):
            yield commit
