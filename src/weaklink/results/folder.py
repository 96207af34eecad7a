"""A run's folder, and the names of its files."""

import itertools
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

from weaklink.errors import HostError, InputError
from weaklink.outputs import Rules, checked_output, hand_to_user, make_folder

DATABASE = "run.sqlite"
SUMMARY = "summary.csv"
REPORT = "report.html"
GATES_BASE = "base"  # the folder of the base's run, within a gate's
GATES_FURTHER_RUNS = "more"  # with a number, for files that cannot share its run


def is_run(path: Path) -> bool:
    try:
        return path.suffix == ".sqlite" or (path / DATABASE).is_file()
    except PermissionError:  # reading it will say so
        return path.is_dir()
    except OSError:
        return False


def database_of(run: Path) -> Path:
    """A run is named by its folder or by its database."""
    return run if run.is_file() else run / DATABASE


def files_of(folder: Path | None) -> list[Path]:
    """Returns all that a command may write for a run in this folder."""
    if not folder:
        return []
    return [each / name for each in (folder, folder / GATES_BASE) for name in ("", DATABASE, SUMMARY, REPORT)]


def unused_folder(folder: Path, *, resumable: bool = False) -> Path:
    try:
        return checked_output(folder, Rules(is_folder=True), "--out").path
    except InputError as error:
        if resumable and is_run(folder):
            raise InputError(f"{error} To finish the run in it, add --resume.") from None
        raise


def fresh_folder(name: str) -> Path:
    """Returns results/<name>/<UTC time>, made at once so that two runs cannot both take it."""
    stamp = datetime.now(timezone.utc).strftime("%Y%m%dT%H%M%SZ")
    parent = Path("results", name if name.strip(".") else "run")
    try:
        make_folder(parent)
        for attempt in itertools.count(1):
            with suppress(FileExistsError):
                (folder := parent / (stamp if attempt == 1 else f"{stamp}-{attempt}")).mkdir()
                break
    except OSError as error:
        raise HostError(f"{parent}: cannot make it: {error.strerror}. Choose a folder with --out.") from None
    hand_to_user(folder)
    return folder
