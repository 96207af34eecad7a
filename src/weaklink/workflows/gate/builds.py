"""Builds the user's OpenVPN from a Dockerfile: as it is today, and as it was in the base's commit."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from weaklink import interruption
from weaklink.answers.gate.sides import Inputs, NoBase
from weaklink.errors import InputError
from weaklink.lab.image import BuildFailed, own_image
from weaklink.repository import patterns
from weaklink.repository.commit import Commit


@dataclass(frozen=True)
class Builds:
    candidate: str | None = None  # None is the stock OpenVPN
    base: str | None = None
    no_base: NoBase | None = None  # where the base's cannot be built

    def applied_to(self, inputs: Inputs) -> Inputs:
        if not self.no_base:
            return inputs
        return replace(
            inputs, files=[replace(file, base=self.no_base) if file.candidate else file for file in inputs.files]
        )


@contextmanager
def built(dockerfile: Path, commit: Commit | None, base_image: str | None) -> Iterator[Builds]:
    """The context is the working directory, or the checkout if that lies below it. The images go when this ends."""
    if not dockerfile.is_file():
        raise InputError(f"--dockerfile {dockerfile}: there is no such file. Check the path.")
    context = commit.top if commit and not Path.cwd().is_relative_to(commit.top) else Path.cwd()
    with interruption.deferred(), ExitStack() as images:
        try:
            builds = Builds(images.enter_context(own_image("candidate", dockerfile, context)), base_image)
        except BuildFailed as error:
            raise InputError(f"{dockerfile} does not build: {error}") from None
        if commit and not base_image:
            builds = _with_the_bases(builds, images, patterns.absolute(dockerfile, commit.top), context, commit)
        yield builds


def _with_the_bases(builds: Builds, images: ExitStack, dockerfile: Path, context: Path, commit: Commit) -> Builds:
    earlier = dockerfile if os.path.lexists(commit.then(dockerfile)) else commit.renames.get(dockerfile)
    needed = (folder for folder in commit.unfetched if folder.is_relative_to(context) and (folder / ".git").exists())
    if folder := next(needed, None):
        return replace(builds, no_base=NoBase(commit.unfetched[folder], is_certain=False))
    if not earlier:
        return builds
    for _ in range(2):  # a mirror may fail once
        try:
            return replace(
                builds, base=images.enter_context(own_image("base", commit.then(earlier), commit.then(context)))
            )
        except BuildFailed as error:
            said = commit.in_users_terms(str(error))
    if commit.has_untracked_files():
        why = f"the base's OpenVPN does not build, perhaps for want of a file that git does not track: {said}"
        return replace(builds, no_base=NoBase(why, is_certain=False))
    return replace(builds, no_base=NoBase("the base's OpenVPN does not build"))
