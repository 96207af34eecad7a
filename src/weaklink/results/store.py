"""run.sqlite: the record of a run. Every change is committed as it is made."""

import fcntl
import itertools
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from weaklink.errors import HostError, InputError
from weaklink.files import hand_to_user, make_folder
from weaklink.results.sample import FIGURES, Sample
from weaklink.scenario.case import SETTING_NAMES

FORMAT_VERSION = 1
DATABASE = "run.sqlite"
_APPLICATION_ID = 0x574B4C4B  # "WKLK"
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE cases (
    id INTEGER PRIMARY KEY, {", ".join(SETTING_NAMES)},
    evidence TEXT, evidence_note TEXT, published_mbit_s REAL,
    problem TEXT CHECK (problem IN ('impossible', 'unsupported', 'failed')), reason TEXT
);
CREATE TABLE samples (
    id INTEGER PRIMARY KEY, case_id INTEGER NOT NULL REFERENCES cases, taken_at TEXT NOT NULL, kept INTEGER NOT NULL,
    {", ".join(f"{name} REAL" for name in FIGURES)},
    bottleneck TEXT, notes TEXT NOT NULL, details TEXT NOT NULL, iperf3 TEXT NOT NULL
);
CREATE INDEX samples_of_case ON samples (case_id);
CREATE TABLE timings (id INTEGER PRIMARY KEY, fields TEXT NOT NULL);
"""


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Store:
    """A run that is open for writing. Only one process can hold it."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder, self._connection = folder, connection

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._connection:
                yield
        except sqlite3.Error as error:
            raise HostError(f"{self.folder / DATABASE}: cannot write: {error}. Free some space.") from None

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Table and column names come from this package, never from users."""
        with self._writing():
            for row in rows:
                marks = ", ".join("?" * len(row))
                self._connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))

    def record(self, **facts: object) -> None:
        with self._writing():
            self._connection.executemany("REPLACE INTO run VALUES (?, ?)", [(key, _json(facts[key])) for key in facts])

    def extend(self, key: str, entries: Mapping[str, Any]) -> None:
        """Add to a mapping that an earlier sitting of this run may have recorded."""
        stored = self._connection.execute("SELECT value FROM run WHERE key = ?", (key,)).fetchone()
        self.record(**{key: (json.loads(stored[0]) if stored else {}) | dict(entries)})

    def forget_failures(self) -> None:
        with self._writing():
            self._connection.execute("UPDATE cases SET problem = NULL, reason = NULL WHERE problem != 'impossible'")

    def add_samples(self, case_id: int, samples: Iterable[Sample]) -> None:
        rows = [
            {"case_id": case_id, "taken_at": now(), "kept": sample.kept, "bottleneck": sample.bottleneck}
            | {name: _json(getattr(sample, name)) for name in ("notes", "details", "iperf3")}
            | sample.figures
            for sample in samples
        ]
        self.insert("samples", rows)

    def add_timings(self, timings: Iterable[Mapping[str, Any]]) -> None:
        self.insert("timings", ({"fields": _json(fields)} for fields in timings))

    def set_problem(self, case_id: int, problem: str, reason: str) -> None:
        with self._writing():
            self._connection.execute(
                "UPDATE cases SET problem = ?, reason = ? WHERE id = ?", (problem, reason, case_id)
            )

    def columns(self, table: str) -> str:
        return ", ".join(name for _, name, *_ in self._connection.execute(f"PRAGMA table_info({table})"))

    def count_kept(self) -> int:
        query = "SELECT (SELECT count(*) FROM samples WHERE kept) + (SELECT count(*) FROM timings)"
        return int(self._connection.execute(query).fetchone()[0])

    def kept_counts(self) -> dict[int, int]:
        return dict(self._connection.execute("SELECT case_id, count(*) FROM samples WHERE kept GROUP BY case_id"))


def is_run(path: Path) -> bool:
    try:
        return path.suffix == ".sqlite" or (path / DATABASE).is_file()
    except OSError:
        return False


def check_unused(folder: Path) -> None:
    try:
        taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    except OSError as error:
        raise InputError(f"{folder}: cannot use it: {error.strerror}. Choose another --out.") from None
    if taken:
        cure = " To finish the run in it, add --resume." if (folder / DATABASE).exists() else ""
        raise InputError(f"{folder} exists, and is never overwritten. Choose another --out.{cure}")


def fresh_folder(name: str) -> Path:
    """results/<name>/<UTC time>, made at once so that two runs cannot both take it."""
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


@contextmanager
def _exclusive(folder: Path) -> Iterator[None]:
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"{folder} is being written by another weaklink. Wait for it, or choose another --out."
            ) from None
        yield
    finally:
        os.close(handle)


@contextmanager
def create_store(folder: Path, kind: str, cases: Iterable[Mapping[str, Any]] = (), **facts: object) -> Iterator[Store]:
    path = folder / DATABASE
    try:
        make_folder(folder)
        path.touch(exist_ok=False)
    except FileExistsError:
        raise InputError(f"{folder} exists, and is never overwritten. Choose another --out.") from None
    except OSError as error:
        raise HostError(f"{folder}: cannot write there: {error.strerror}. Choose another --out.") from None
    hand_to_user(path)
    with _exclusive(folder), closing(sqlite3.connect(path)) as connection:
        store = Store(folder, connection)
        try:
            with store._writing():
                connection.executescript(_SCHEMA)
            store.insert("cases", cases)
            store.record(**{"started_at": now(), **facts, "format_version": FORMAT_VERSION, "kind": kind})
        except HostError:
            path.unlink()  # it holds nothing yet, and would block the next try
            raise
        yield store


@contextmanager
def reopen_store(folder: Path) -> Iterator[Store]:
    with _exclusive(folder), closing(sqlite3.connect(folder / DATABASE)) as connection:
        yield Store(folder, connection)


@contextmanager
def reading(run: Path) -> Iterator[sqlite3.Connection]:
    """Opens a run's folder or database without changing it. Whatever is amiss in the block reads as damage."""
    path = run if run.is_file() else run / DATABASE
    if not path.is_file():
        inner = sorted(run.glob(f"*/{DATABASE}")) if run.is_dir() else []
        cure = f"Did you mean {inner[-1].parent}?" if inner else "Name a run's folder, such as results/quick/<time>."
        raise InputError(f"{run} holds no {DATABASE}. {cure}")
    # A journal means that a writer was killed; SQLite must undo its half-made change before it can read.
    mode = "rw" if Path(f"{path}-journal").exists() else "ro"
    with (
        damage_reported(path),
        closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True)) as connection,
    ):
        if connection.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError(f"{path} is not a weaklink run, or is damaged. Name a run's folder.")
        if (version := connection.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise InputError(
                f"{path} has the newer format {version}; this weaklink reads {FORMAT_VERSION}. Upgrade it."
            )
        if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])
        connection.row_factory = sqlite3.Row
        yield connection


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """For code that takes stored values on trust."""
    try:
        yield
    except (sqlite3.Error, ValueError, LookupError, TypeError, ArithmeticError, AttributeError) as error:
        raise InputError(f"{path} is damaged ({error}). It was left as it is; restore it, or run again.") from None
