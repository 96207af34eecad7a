"""Finds profile files and resolves what they borrow."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from weaklink.cpu.cores import cores
from weaklink.cpu.fit import outrun_ciphers
from weaklink.cpu.model import Cpu, switched_aes
from weaklink.cpu.profile import ProfileFile
from weaklink.errors import quoted, suggestion
from weaklink.files import confined_file, find_file, read_text
from weaklink.scenario.cpu_names import catalogue_files, catalogue_name, own_profile, spellings
from weaklink.scenario.document import Node, parse_document
from weaklink.scenario.validation import validate
from weaklink.scenario.values import link_rate

_MAX_ANCESTORS = 8
Texts = Mapping[str, str] | None  # of shipped profiles, by name, as a stored run knew them


def named_cpu(typed: str) -> Cpu:
    """As on the command line, where a user's own NAME.yaml comes before the catalogue."""
    own = own_profile(typed, Path())
    return load_cpu(own.name if own and catalogue_name(typed) else typed)


def load_cpu(name: str, files: Mapping[str, Path] | None = None, stored: Texts = None) -> Cpu:
    """One of a scenario's `files`, a shipped profile, or a path."""
    if files and name in files:
        return parse_cpu(name, read_text(files[name]), files[name], stored)
    if known := catalogue_name(name):
        return _from_catalogue(known, stored)
    path = find_file("CPU profile or file", name, spellings(), Path(name), Path(f"{name}.yaml"))
    return parse_cpu(name, read_text(path), path, stored)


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


def parse_cpu(name: str, text: str, path: Path, stored: Texts = None, depth: int = 0) -> Cpu:
    root = parse_document(text, str(path))
    file = validate(ProfileFile, root)
    for key, series in file.series().items():
        for index, figures in enumerate(series):
            if figures.source not in file.sources:
                entry = root.child(key).child(index)
                entry.fail(f"the source {quoted(figures.source)} is not listed. Add it under sources.")
    parent = _lender(file.like.cpu, root.child("like"), path.parent, stored, depth) if file.like else None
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
    return cpu


def _lender(typed: str, line: Node, folder: Path, stored: Texts, depth: int) -> Cpu:
    if depth >= _MAX_ANCESTORS:
        line.fail("these profiles borrow from each other in a circle. End the chain at a shipped profile.")
    if known := catalogue_name(typed):
        return _from_catalogue(known, stored)
    try:
        path = confined_file(typed, folder)
    except ValueError as error:
        line.fail(
            f"like {error}" if "." in typed else f"like {quoted(typed)} is unknown. {suggestion(typed, spellings())}"
        )
    return parse_cpu(typed, read_text(path), path, stored, depth + 1)
