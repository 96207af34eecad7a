"""run.sqlite: the record of a run. Every change is committed as it is made.

Its columns follow from the table of settings and from a sample's fields. A run that lacks one, because it is older,
reads as if it had the default.
"""

import fcntl
import json
import math
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, PositiveInt

from weaklink.errors import HostError, InputError
from weaklink.outputs import hand_to_user, make_folder
from weaklink.results.folder import DATABASE, database_of
from weaklink.results.sample import FIGURE_COLUMNS, Sample
from weaklink.results.summary import CaseRecord, Noise, Run, summarise
from weaklink.results.timing import Timing
from weaklink.scenario.case import NODES, SETTINGS, Case

FORMAT_VERSION = 1
_APPLICATION_ID = 0x574B4C4B  # "WKLK"
_BESIDE_SETTINGS = ("evidence", "evidence_note", "published_mbit_s", "problem", "reason")
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE cases (
    id INTEGER PRIMARY KEY, {", ".join(SETTINGS)},
    evidence TEXT, evidence_note TEXT, published_mbit_s REAL,
    problem TEXT CHECK (problem IN ('impossible', 'unsupported', 'failed')), reason TEXT
);
CREATE TABLE samples (
    id INTEGER PRIMARY KEY, case_id INTEGER NOT NULL REFERENCES cases, taken_at TEXT NOT NULL, kept INTEGER NOT NULL,
    {", ".join(f"{name} REAL" for name in FIGURE_COLUMNS)},
    bottleneck TEXT, notes TEXT NOT NULL, details TEXT NOT NULL, iperf3 TEXT NOT NULL
);
CREATE INDEX samples_of_case ON samples (case_id);
CREATE TABLE timings (id INTEGER PRIMARY KEY, fields TEXT NOT NULL);
"""
_NEEDS_RECOVERY = "A run was killed while writing to it. Read it once as its owner, or read a copy of its folder."
# By SQLite's own message, since Python 3.10 does not give its error codes.
_CURES = {
    "database is locked": "Close the program that holds it, and try again.",
    "attempt to write a readonly database": _NEEDS_RECOVERY,
    "unable to open database file": _NEEDS_RECOVERY,
    "disk I/O error": "Check the disk.",
    "database or disk is full": "Free some space.",
}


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

    def _insert(self, table: str, rows: Iterable[Mapping[str, object]], verb: str = "INSERT") -> None:
        """Table and column names come from this package, never from users."""
        with self._writing():
            for row in rows:
                marks = ", ".join("?" * len(row))
                self._connection.execute(f"{verb} INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))

    def record(self, facts: Mapping[str, object]) -> None:
        self._insert("run", ({"key": key, "value": _json(value)} for key, value in facts.items()), "REPLACE")

    def put_cases(self, records: Iterable[CaseRecord]) -> None:
        rows = (
            {"id": each.id, **each.case.settings(), **{name: getattr(each, name) for name in _BESIDE_SETTINGS}}
            for each in records
        )
        self._insert("cases", rows, "REPLACE")

    def add_samples(self, case_id: int, samples: Iterable[Sample]) -> None:
        rows = [
            {"case_id": case_id, "taken_at": now(), "notes": _json(each.notes), "iperf3": _json(each.iperf3 or [])}
            | {"details": _json({**(each.details or {}), "tunnel_mbit_s": each.tunnel_mbit_s})}
            | {name: getattr(each, name) for name in ("kept", "bottleneck", *FIGURE_COLUMNS)}
            for each in samples
        ]
        self._insert("samples", rows)

    def add_timings(self, timings: Iterable[Timing]) -> None:
        self._insert("timings", ({"fields": _json(fields)} for fields in timings))

    def copy_from(self, run: Path) -> None:
        with _reading(run) as source:
            self.put_cases(_records(source))
            shared = [
                name
                for name in _columns(self._connection, "samples")
                if name in _columns(source, "samples") and name != "id"
            ]
            self._insert("samples", map(dict, source.execute(f"SELECT {', '.join(shared)} FROM samples ORDER BY id")))

    def add_missing_columns(self) -> None:
        with self._writing():
            for table, names in (("cases", SETTINGS), ("samples", FIGURE_COLUMNS)):
                for name in [name for name in names if name not in _columns(self._connection, table)]:
                    self._connection.execute(f"ALTER TABLE {table} ADD COLUMN {name}")


def _columns(connection: sqlite3.Connection, table: str) -> list[str]:
    return [name for _, name, *_ in connection.execute(f"PRAGMA table_info({table})")]


def _records(connection: sqlite3.Connection) -> list[CaseRecord]:
    records = {
        row["id"]: CaseRecord(row["id"], Case.from_settings(dict(row)), *(row[name] for name in _BESIDE_SETTINGS))
        for row in connection.execute("SELECT * FROM cases ORDER BY id")
    }
    plain = [name for name in _columns(connection, "samples") if name in ("bottleneck", *FIGURE_COLUMNS)]
    details = "json_extract(details, '$.tunnel_mbit_s'), json_extract(details, '$.bond')"
    query = f"SELECT case_id, notes, {details}, {', '.join(plain)} FROM samples WHERE kept ORDER BY id"
    for case_id, notes, rates, bond, *values in connection.execute(query):
        sample = Sample(
            notes=json.loads(notes),
            tunnel_mbit_s=json.loads(rates or "[]"),
            bond_method=bond,
            **dict(zip(plain, values, strict=True)),
        )
        _check(sample)
        records[case_id].samples.append(sample)
    for (case_id,) in connection.execute("SELECT case_id FROM samples WHERE stalled") if "stalled" in plain else ():
        records[case_id].stalls += 1
    return list(records.values())


def _check(sample: Sample) -> None:
    """SQLite lets anything stand in any column."""
    numbers = [*(getattr(sample, name) or 0 for name in FIGURE_COLUMNS), *sample.tunnel_mbit_s]
    if not all(isinstance(each, int | float) and 0 <= each < math.inf for each in numbers) or not sample.speed:
        raise ValueError("a sample has a figure that is not a positive number")
    if sample.bottleneck not in (None, *NODES, "link", "host", "unknown") or not isinstance(sample.notes, list):
        raise ValueError("a sample has an unknown bottleneck, or garbled notes")


class _ScenarioFacts(BaseModel):
    name: Annotated[str, Field(min_length=1)]
    listed: list[str] = []
    fingerprint: str = ""


class _Facts(BaseModel):
    """Those of the run table that are taken on trust later."""

    kind: str
    started_at: str
    scenario: _ScenarioFacts
    shard: tuple[PositiveInt, Annotated[int, Field(ge=1, le=10**6)]] = (1, 1)
    command: list[str] = []
    build: dict[str, str | None] = {}
    host: dict[str, object] = {}
    tools: dict[str, object] = {}
    profiles: dict[str, str] = {}
    cpu_titles: dict[str, str] = {}


def read_records(path: Path) -> list[CaseRecord]:
    with _reading(path) as connection:
        return _records(connection)


def read_run(path: Path) -> Run:
    with _reading(path) as connection:
        facts = {key: json.loads(value) for key, value in connection.execute("SELECT key, value FROM run")}
        scenario, noise = facts["scenario"], Noise(records := _records(connection))
        rows = [summarise(record, noise, scenario) for record in records]
        timings = [json.loads(fields) for (fields,) in connection.execute("SELECT fields FROM timings ORDER BY id")]
        _Facts.model_validate(facts)
    return Run(path.parent if path.is_file() else path, facts, rows, timings)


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
def create_store(folder: Path, facts: Mapping[str, object], records: Iterable[CaseRecord] = ()) -> Iterator[Store]:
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
            store.put_cases(records)
            store.record(facts)
        except HostError:
            path.unlink()  # it holds nothing yet, and would block the next try
            raise
        yield store


@contextmanager
def reopen_store(folder: Path, records: Iterable[CaseRecord]) -> Iterator[Store]:
    with _exclusive(folder), closing(sqlite3.connect(folder / DATABASE)) as connection:
        (store := Store(folder, connection)).add_missing_columns()
        store.put_cases(records)
        yield store


@contextmanager
def _reading(run: Path) -> Iterator[sqlite3.Connection]:
    """Opens a run's folder or database without changing it."""
    path = _readable_database(run)
    # A journal means that a writer was killed; SQLite must undo its half-made change before it can read.
    mode = "rw" if Path(f"{path}-journal").exists() else "ro"
    with (
        _trouble_reported(path),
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


def _readable_database(run: Path) -> Path:
    """SQLite would not say why it cannot open a file."""
    try:
        (path := database_of(run)).open("rb").close()
    except (FileNotFoundError, NotADirectoryError):
        inner = sorted(run.glob(f"*/{DATABASE}")) if run.is_dir() else []
        cure = f"Did you mean {inner[-1].parent}?" if inner else "Name a run's folder, such as results/quick/<time>."
        raise InputError(f"{run} holds no {DATABASE}. {cure}") from None
    except OSError as error:
        raise InputError(f"{run}: cannot read this run: {error.strerror}. Check its owner and mode.") from None
    return path


@contextmanager
def _trouble_reported(path: Path) -> Iterator[None]:
    """For code that reads stored values. What goes wrong there is damage, unless SQLite blames its surroundings."""
    try:
        yield
    except (sqlite3.Error, ValueError, LookupError, TypeError, ArithmeticError, AttributeError) as error:
        said = " ".join(str(error).split())[:160]
        if isinstance(error, sqlite3.OperationalError) and (cure := _CURES.get(said)):
            raise HostError(f"{path}: cannot read it: {said}. {cure}") from None
        raise InputError(f"{path} is damaged ({said}). It was left as it is; restore it, or run again.") from None
