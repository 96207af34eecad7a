"""Finds and reads a gate's files, and the base of each: one that the user names, or its version in a commit."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from weaklink.answers.gate.sides import NEW, GatedFile, Inputs, NoBase, Side, UnreadConfig, no_base_from
from weaklink.configs.config import Config, whole
from weaklink.configs.document import read_document
from weaklink.configs.reading import config_of
from weaklink.errors import InputError, printable, quoted, some_of
from weaklink.inputs import NamesNoCpu, files_read, is_shipped, load_as_far_as_found, scenario_file
from weaklink.reach import original, short_name
from weaklink.repository import patterns
from weaklink.repository.commit import Commit
from weaklink.repository.git import top_of
from weaklink.results.folder import is_run
from weaklink.results.store import read_run
from weaklink.scenario.overrides import Overrides

_ENDINGS = (".conf", ".ovpn", ".nmconnection", ".yaml", ".yml")
_NO_BASE = NoBase("there is no base")
_CHECK_OUT = "Run `git submodule update --init --recursive`; on GitHub, check out with `submodules: recursive`"
_NOT_CHECKED_OUT = f"it is not checked out, so it was not read. {_CHECK_OUT}. Or widen the sparse checkout"


def named_sides(base: str, candidate: str, overrides: Overrides) -> Inputs:
    _refuse_a_run(candidate)
    old = read_run(Path(base)) if is_run(Path(base)) else _side(scenario_file(base), overrides)
    return Inputs([GatedFile(printable(candidate), _side(scenario_file(candidate), overrides), old)])


def without_a_base(names: Sequence[str], overrides: Overrides, *, builds_are_named: bool) -> Inputs:
    """Where the user names builds, those are compared on each file. Otherwise it only has to run."""
    sides, warnings = _sides(_paths(names, None), overrides)
    files = [GatedFile(_name(path), side, side if builds_are_named else _NO_BASE) for path, side in sides.items()]
    return Inputs(files, warnings=warnings)


def checkout_of(names: Sequence[str]) -> Path | None:
    """Returns that of the first which is not a shipped scenario."""
    for name in (name for name in names if not _names_a_shipped_one(name)):
        found = patterns.matches(name) if patterns.is_pattern(name) else []
        return top_of((found[0] if found else Path(name)).parent)
    return None


def against_commit(commit: Commit, names: Sequence[str], overrides: Overrides) -> Inputs:
    paths = _paths(names, commit)
    has_moved = any(not (path.exists() and commit.then(path).exists()) for path in paths)
    now_called = {old: new for new, old in commit.renames.items()} if has_moved else {}
    paths = list(dict.fromkeys(now_called.get(path, path) for path in paths))
    sides, warnings = _sides([path for path in paths if path.exists()], overrides)
    files = [_with_its_base(commit, path, side, overrides) for path, side in sides.items()]
    gone = [path for path in paths if not path.exists()]
    gone = list(dict.fromkeys([*gone, *patterns.removed_beside(paths, commit)]))
    bases = [file.base.scenario for file in files if isinstance(file.base, Side)]
    were_sites = {original(part.config.path) for base in bases for part in base.parts if part.is_site and part.config}
    files += [_gone(commit, path) for path in gone if path not in were_sites or not commit.is_checked_out(path)]
    configs = [config for side in sides.values() for part in side.scenario.parts if (config := whole(part.config))]
    lacks_a_file = any(config.gathered.missing or config.gathered.warnings for config in configs)
    files += _changed_out_of_sight(commit, names, is_anything_missing=lacks_a_file)
    if lacks_a_file and (empty := [_name(path) for path in commit.not_checked_out if path.is_dir()]):
        warnings.append(
            f"What is not found may be in a submodule that is not checked out: {some_of(empty)}. {_CHECK_OUT}."
        )
    both = [side for file in files for side in (file.candidate, file.base) if isinstance(side, Side)]
    read = dict.fromkeys(
        [*(original(path) for side in both for path in side.paths), *filter(commit.is_checked_out, gone)]
    )
    changed = [_name(path) for path in read if path.is_relative_to(commit.top) and commit.has_changed(path)]
    return Inputs(files, commit.name, changed, commit.renames, warnings, dict(_earlier_configs(commit, files)))


def _earlier_configs(commit: Commit, files: Sequence[GatedFile]) -> Iterator[tuple[Path, Config]]:
    """Yields the commit's version of each changed config that a scenario names now, and did not then."""
    for file in (file for file in files if file.candidate):
        assert file.candidate
        named = set(map(original, file.base.paths)) if isinstance(file.base, Side) else set()
        for config in filter(None, (whole(part.config) for part in file.candidate.scenario.parts)):
            earlier = commit.renames.get(path := original(config.path), path)
            is_newly_named = earlier not in named and config.path != file.candidate.paths[0]
            if is_newly_named and any(commit.has_changed(original(each)) for each in config.gathered.paths):
                with suppress(InputError):  # then it is new, or was broken
                    yield config.path, config_of(read_document(commit.then(earlier)))


def _refuse_a_run(name: str) -> None:
    if is_run(Path(name)):
        raise InputError(
            "The candidate is measured, so it must be a scenario or a config. For two runs, use `weaklink compare`."
        )


def _name(path: Path) -> str:
    return path.stem if is_shipped(path) and not path.is_relative_to(Path.cwd()) else printable(short_name(path))


def _names_a_shipped_one(name: str) -> bool:
    try:
        return not os.path.lexists(name) and scenario_file(name).is_absolute() and is_shipped(scenario_file(name))
    except InputError:
        return False


def _paths(names: Sequence[str], commit: Commit | None) -> list[Path]:
    """Returns absolute ones, of files that exist today or in the commit."""
    found: list[Path] = []
    top = commit.top if commit else None
    for name in names:
        _refuse_a_run(name)
        if commit and (path := patterns.absolute(name, top)) in commit.files:
            found.append(path)
        elif patterns.is_pattern(name):
            if not (matched := patterns.matches(name, commit)):
                raise InputError(f"No file matches {quoted(name)}. Patterns start from the working directory.")
            found += matched
        elif os.path.isdir(name) and not _names_a_shipped_one(name):  # noqa: PTH112
            raise InputError(f"{name} is a folder. Name its files with a pattern, like '{Path(name)}/*.conf'.")
        else:
            found.append(patterns.absolute(scenario_file(name), top))
    return list(dict.fromkeys(found))


def _side(path: Path, overrides: Overrides) -> Side:
    scenario = load_as_far_as_found(path, overrides)
    return Side(scenario, files_read(scenario))


def _sides(paths: Sequence[Path], overrides: Overrides) -> tuple[dict[Path, Side], list[str]]:
    """A pattern may also match what the others include. Where that cannot stand alone, it is judged within them."""
    sides: dict[Path, Side] = {}
    errors: dict[Path, InputError] = {}
    for path in paths:
        try:
            sides[path] = _side(Path(short_name(path)), overrides)
        except InputError as error:
            errors[path] = error
    included = {each.resolve() for side in sides.values() for each in side.paths[1:]}
    pieces = [path for path in paths if path.resolve() in included and (path in errors or _has_no_keys(sides[path]))]
    sites = {
        part.config.path: path
        for path, side in sides.items()
        for part in side.scenario.parts
        if part.is_site and part.config
    }
    for path, problem in (each for each in errors.items() if each[0] not in pieces):
        if sites and isinstance(problem, NamesNoCpu):
            listing = _name(next(iter(sites.values())))
            raise InputError(f"{_name(path)} is not a site of {listing}. Add it to extra_cases there, with its cpu.")
        is_foreign = paths[1:] and path.suffix not in _ENDINGS
        raise InputError(f"{problem} If a pattern matched it by mistake, narrow that.") if is_foreign else problem
    unnamed = [_name(path) for path in pieces if path.resolve() not in sites]  # a site has a row of its own
    warnings = [f"Judged only as part of the files that name them: {some_of(unnamed)}."] if unnamed else []
    return {path: side for path, side in sides.items() if path not in pieces}, warnings


def _has_no_keys(side: Side) -> bool:
    config = whole(side.scenario.config)
    return bool(config and config.path == side.paths[0] and not (config.effect.uses_tls or config.effect.has("secret")))


def _with_its_base(commit: Commit, path: Path, side: Side, overrides: Overrides) -> GatedFile:
    file = GatedFile(_name(path), side, NEW)
    if is_shipped(path) and path not in commit.files:
        return replace(file, base=side)
    if cure := next(filter(None, (commit.why_unknown(original(each.resolve())) for each in side.paths)), None):
        return replace(file, candidate=None, base=NoBase(cure, is_certain=False))
    earlier = path if os.path.lexists(commit.then(path)) else commit.renames.get(path)
    if earlier:
        renamed_from = _name(earlier) if earlier != path else ""
        return replace(file, base=_base(commit, earlier, overrides), renamed_from=renamed_from)
    if top_of(path.parent) != commit.top:
        raise InputError(f"{file.name} is in another checkout than the first file. Gate each checkout by itself.")
    if commit.is_ignored(path):
        why = "git ignores this file, so no commit holds its base. Make the base's version too, and name both"
        return replace(file, base=NoBase(why, is_certain=False))
    return file


def _base(commit: Commit, path: Path, overrides: Overrides) -> Side | NoBase:
    def none_for(error: InputError) -> NoBase:
        return no_base_from(type(error)(commit.in_users_terms(str(error))))

    def read(named: Path) -> Config | UnreadConfig:
        try:
            return config_of(read_document(named))
        except InputError as error:
            return UnreadConfig(named, none_for(error))

    try:
        scenario = load_as_far_as_found(commit.then(path), overrides, read_named=read)
        return Side(scenario, files_read(scenario))
    except InputError as error:
        return none_for(error)


def _gone(commit: Commit, path: Path) -> GatedFile:
    if os.path.lexists(path):
        raise InputError(f"{_name(path)} is a link that leads nowhere. Mend it, or remove it.")
    if commit.is_checked_out(path):
        return GatedFile(_name(path), None, NoBase("removed"))
    return GatedFile(_name(path), None, NoBase(_NOT_CHECKED_OUT, is_certain=False))


def _changed_out_of_sight(commit: Commit, names: Sequence[str], *, is_anything_missing: bool) -> Iterator[GatedFile]:
    """Yields the empty submodules that have changed, where a pattern or a config might have found a file."""
    wanted = [name for name in names if patterns.is_pattern(name)]
    for folder, held in commit.not_checked_out.items():
        has_changed = folder.is_dir() and held != commit.submodules.get(folder)
        if has_changed and (is_anything_missing or any(patterns.may_reach_into(each, folder) for each in wanted)):
            yield GatedFile(_name(folder), None, NoBase(_NOT_CHECKED_OUT, is_certain=False))
