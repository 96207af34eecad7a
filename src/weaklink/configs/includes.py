"""Follows `config` and `client-config-dir`, as far as a scenario may reach. Keys and scripts are never opened."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath

from weaklink.configs.document import Document, read_document
from weaklink.configs.grammar import Directive
from weaklink.errors import InputError, Unreadable, printable
from weaklink.reach import NotThere, reachable, short_name, working_directory_for

_MOST_LEVELS = 10  # OpenVPN's own limit
_MOST_FILES = 10_000
_MOST_INCLUDED_LINES = 200_000
_MOST_PATH_PARTS = 12


@dataclass
class Gathered:
    """An instance, with all that it includes."""

    directives: list[Directive] = field(default_factory=list)  # in the order in which OpenVPN reads them
    for_clients: dict[str, list[Directive]] = field(default_factory=dict)  # by the name of each client's file
    documents: list[Document] = field(default_factory=list)  # that hold `directives`
    paths: list[Path] = field(default_factory=list)  # of all that was read
    missing: list[str] = field(default_factory=list)  # for each include that was not read: why, and the cure
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # of what was not read, and stops nothing


def gather(document: Document, directives: Sequence[Directive]) -> Gathered:
    reader = _Reader(document)
    reader.found.directives = [
        replace(each, order=order) for order, each in enumerate(reader.expanded(directives, [document.path]))
    ]
    if folders := [each for each in reader.found.directives if each.name == "client-config-dir"]:
        reader.read_client_files(folders[-1])
    return reader.found


class _Reader:
    def __init__(self, document: Document) -> None:
        self.found = Gathered(documents=[document], paths=[document.path])
        self._path, self._folder = document.path, document.path.parent
        self._real_path = self._path.resolve()
        self._reached = cache(partial(reachable, folder=self._folder))
        self._cd = ""  # where `cd` has taken OpenVPN
        self._blocks = self._lines = 0

    def expanded(self, directives: Sequence[Directive], chain: Sequence[Path]) -> Iterator[Directive]:
        """Puts each included file after the line that names it. `chain` holds the files that led here."""
        blocks: dict[int, int] = {}
        file = short_name(chain[-1]) if chain[1:] else ""
        for each in directives:
            if each.connection and each.connection not in blocks:
                blocks[each.connection] = self._blocks = self._blocks + 1
            yield (placed := replace(each, connection=blocks.get(each.connection, 0), file=file))
            if each.name == "cd":
                self._cd = _joined(self._cd, each.first)
            elif each.name == "config":
                yield from self._included(placed, chain)

    def _included(self, directive: Directive, chain: Sequence[Path]) -> Iterator[Directive]:
        place, led_here = directive.place(self._path), [self._real_path, *chain[1:]]
        if len(chain) >= _MOST_LEVELS:
            raise InputError(f"{place}: includes go over {_MOST_LEVELS} deep, which OpenVPN refuses. Flatten them.")
        if self._exact(directive) in led_here:
            raise InputError(f"{place}: this includes a file that is being read already. Remove the line.")
        if not (path := self._find(directive, chain[-1].parent, lambda path: _is_file(path) and path not in led_here)):
            self.found.missing.append(
                f"{place}: the included file {self._name(directive)} is not found, so the settings are unknown. "
                f"Put a copy beside the config, at {short_name(self._folder / self._name_for_a_copy(directive))}"
                f"{self._other_cure(directive)}."
            )
            return
        try:
            document = self._read(path, place)
        except Unreadable as error:
            self.found.missing.append(f"{place}: the settings are unknown, since it includes {error}")
            return
        self.found.documents.append(document)
        yield from self.expanded(document.contents.instances[0].directives, [*chain, path])

    def read_client_files(self, directive: Directive) -> None:
        place = directive.place(self._path)
        if not (folder := self._find(directive, self._folder, os.path.isdir)):
            self.found.warnings.append(
                f"The client-config-dir {self._name(directive)} is not found, so its files are not read. "
                f"To have them read, put a copy beside the config, as {self._name_for_a_copy(directive)}"
                f"{self._other_cure(directive)}"
            )
            return
        self.found.paths.append(folder)
        documents = list(self.found.documents)
        try:
            names = sorted(path.name for path in folder.iterdir() if not path.name.startswith((".", "README")))
        except OSError as error:
            self.found.warnings.append(f"{short_name(folder)} cannot be read: {error.strerror}")
            return
        for name in (name for name in names if not (folder / name).is_dir()):
            self.found.for_clients[name] = self._client_file(folder / name, place)
        self.found.documents = documents  # a fault in a client's file does not keep OpenVPN from starting

    def _client_file(self, path: Path, place: str) -> list[Directive]:
        try:
            document = self._read(self._reached(path), place)
        except (NotThere, Unreadable):
            self.found.warnings.append(f"{short_name(path)} cannot be read")
            return [Directive("", (), 1, file=short_name(path))]
        try:
            directives = document.contents.instances[0].directives
        except InputError:
            return [Directive("", tuple(document.lines), 1, file=short_name(path))]
        return list(self.expanded(directives, [self._path, path]))

    def _read(self, path: Path, place: str) -> Document:
        document = read_document(path, is_included=True)
        self.found.paths.append(path)
        self._lines += len(document.lines)
        if len(self.found.paths) > _MOST_FILES or self._lines > _MOST_INCLUDED_LINES:
            raise InputError(
                f"{place}: this leads to over {_MOST_FILES:,} files or {_MOST_INCLUDED_LINES:,} lines. Use fewer."
            )
        return document

    def _written(self, directive: Directive) -> PurePosixPath:
        return PurePosixPath(_joined(self._cd, directive.first))

    def _name(self, directive: Directive) -> str:
        return printable(self._written(directive).name[:100])

    def _exact(self, directive: Directive) -> Path | None:
        """Returns the file that OpenVPN would open if it were started in the config's folder, if that is in reach."""
        with suppress(NotThere):
            return self._reached(str(self._written(directive)))
        return None

    def _find(self, directive: Directive, beside: Path, fits: Callable[[Path], bool]) -> Path | None:
        if not directive.first:
            return None
        if (exact := self._exact(directive)) and fits(exact):
            return exact
        for guess in self._guesses(directive, beside):
            with suppress(NotThere):
                if fits(path := self._reached(guess.absolute())):
                    self.found.notes.append(
                        f"{short_name(path)} is taken for {printable(self._written(directive))[:300]}"
                    )
                    return path
        return None

    def _guesses(self, directive: Directive, beside: Path) -> Iterable[Path]:
        written, folder = self._written(directive), self._folder.resolve()
        parts = [part for part in written.parts if part not in ("/", "..")][-_MOST_PATH_PARTS:]
        if not self._is_on_the_box(directive):  # OpenVPN may be started in another folder
            return [each / written for each in (beside, working_directory_for(folder))]
        # Beside the config, by as much of the path as is there; or in a copy of the box's whole tree.
        tails = [Path(*parts[start:]) for start in range(len(parts))]
        above = [each / tail for tail in tails[:-1] for each in folder.parents]
        return [*(each / tail for each in (folder, beside) for tail in tails), *above]

    def _is_on_the_box(self, directive: Directive) -> bool:
        return self._written(directive).is_absolute() or not self._exact(directive)

    def _other_cure(self, directive: Directive) -> str:
        is_out_of_reach = self._is_on_the_box(directive) and not self._written(directive).is_absolute()
        return "; or run weaklink from a folder that holds both, as it reads no other" if is_out_of_reach else ""

    def _name_for_a_copy(self, directive: Directive) -> str:
        written = self._written(directive)
        return printable(written.name if self._is_on_the_box(directive) else written)[:300]


def _joined(folder: str, written: str) -> str:
    """Returns one path of both, with Windows's drive and backslashes made like any other's."""
    return posixpath.join(folder, re.sub(r"^[A-Za-z]:", "", written).replace("\\", "/"))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - pathlib's fails on a long name
