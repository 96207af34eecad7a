"""Finds profile files and resolves what they borrow."""

from collections.abc import Mapping, Sequence
from functools import cache, reduce
from pathlib import Path

from weaklink.cpu.cores import cores
from weaklink.cpu.fit import outrun_ciphers
from weaklink.cpu.model import Cpu, switched_aes
from weaklink.cpu.profile import ProfileFile
from weaklink.cpu.units import figures_in_other_units
from weaklink.errors import Unreadable, quoted, suggestion
from weaklink.files import find_file, read_text, without_home
from weaklink.reach import NotThere, confined_file
from weaklink.scenario.cpu_names import catalogue_files, catalogue_name, own_profile, spellings
from weaklink.scenario.document import Node, parse_document
from weaklink.scenario.validation import validate
from weaklink.scenario.values import link_rate

_MAX_ANCESTORS = 8
Texts = Mapping[str, str] | None  # of shipped profiles, by name, as a stored run knew them


def named_cpu(typed: str) -> Cpu:
    """Loads one as the command line names it, where a user's own NAME.yaml comes before the catalogue."""
    return load_cpu(own_profile(typed, Path()) or typed)


def load_cpu(name: str, files: Mapping[str, Path] | None = None, stored: Texts = None) -> Cpu:
    """Loads one of a scenario's `files`, a shipped profile, or a path."""
    if files and name in files:
        return parse_cpu(name, read_text(files[name]), files[name], stored)
    if known := catalogue_name(name):
        return _from_catalogue(known, stored)
    path = find_file("CPU profile or file", name, spellings(), Path(name))
    return parse_cpu(without_home(name), read_text(path), path, stored)


def whole_catalogue() -> list[Cpu]:
    return list(map(_shipped, catalogue_files()))


def _from_catalogue(name: str, stored: Texts) -> Cpu:
    return (
        parse_cpu(name, stored[name], catalogue_files()[name], stored) if stored and name in stored else _shipped(name)
    )


@cache
def _shipped(name: str) -> Cpu:
    path = catalogue_files()[name]
    return parse_cpu(name, path.read_text(encoding="utf-8"), path)


def parse_cpu(name: str, text: str, path: Path, stored: Texts = None, borrowers: Sequence[Path] = ()) -> Cpu:
    """`borrowers` are the files that led here by `like`."""
    root = parse_document(text, str(path))
    file = validate(ProfileFile, root)
    for key, series in file.series().items():
        for index, figures in enumerate(series):
            if figures.source not in file.sources:
                entry = root.child(key).child(index)
                entry.fail(f"the source {quoted(figures.source)} is not listed. Add it under sources.")
    parent = _parent(file.like.cpu, root.child("like"), [*borrowers, path], stored) if file.like else None
    own = file.hardware
    core = cores()[own.core] if own.core else parent.core if parent else None
    facts = {fact: getattr(own, fact) or getattr(parent, fact) for fact in ("cores", "mhz", "port")}
    instructions: frozenset[str] = frozenset(own.instructions or ())
    if own.instructions is None and (giver := core if own.core else parent):
        instructions = frozenset(giver.instructions)
    if own.aes_instructions is not None:
        instructions = switched_aes(instructions, own.aes_instructions)
    cpu = Cpu(
        name, file, text, path, parent, core, port=link_rate(str(facts.pop("port"))), instructions=instructions, **facts
    )
    for index, problem in outrun_ciphers(file, cpu.mhz, instructions):
        root.child("tunnels").child(index).fail(problem)
    for place, problem in () if _is_shipped(path) else figures_in_other_units(cpu):  # tests check the shipped ones
        reduce(Node.child, place, root).fail(problem)
    return cpu


def _is_shipped(path: Path) -> bool:
    return catalogue_files().get(path.stem) == path


def _parent(typed: str, line: Node, borrowers: Sequence[Path], stored: Texts) -> Cpu:
    if len(borrowers) > _MAX_ANCESTORS:
        line.fail("these profiles borrow from each other in a circle. End the chain at a shipped profile.")
    folder = borrowers[-1].parent
    own = None if _is_shipped(borrowers[-1]) else own_profile(typed, folder)
    # A user's pi4.yaml may start from the catalogue's pi4.
    is_free = own and (folder / own).resolve() not in [path.resolve() for path in borrowers]
    if not is_free and (known := catalogue_name(typed)):
        return _from_catalogue(known, stored)
    try:
        path = confined_file(own or typed, folder)
    except NotThere as error:
        problem = error if "." in typed else f"{quoted(typed)} is unknown. {suggestion(typed, spellings())}"
        raise Unreadable(f"{line.place}: like {problem}") from None
    return parse_cpu(without_home(own or typed), read_text(path), path, stored, borrowers)
