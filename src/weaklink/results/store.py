"""run.sqlite: the record of a run. Every change is committed as it is made, and none names a home folder."""

import fcntl
import json
import math
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import datetime, timezone
from pathlib import Path

from weaklink.errors import HostError, InputError
from weaklink.files import without_home, without_homes
from weaklink.outputs import hand_to_user, make_folder
from weaklink.results.facts import Facts
from weaklink.results.folder import DATABASE, database_of
from weaklink.results.run import Run
from weaklink.results.sample import FIGURE_COLUMNS, Sample
from weaklink.results.summary import CaseRecord, Noise, summarise
from weaklink.results.tables import APPLICATION_ID, FORMAT_VERSION, SCHEMA, as_column, insert, rows_of, version_of
from weaklink.results.timing import Timing, checked_timing
from weaklink.results.upgrade import upgraded
from weaklink.scenario.case import NODES, Case

_BESIDE_SETTINGS = ("evidence", "evidence_note", "published_mbit_s", "problem", "reason")
_NEEDS_RECOVERY = "A run was killed while writing to it. Read it once as its owner, or read a copy of its folder."
# By SQLite's own message, since Python 3.10 does not give its error codes.
_CURES = {
    "database is locked": "Close the program that holds it, and try again.",
    "attempt to write a readonly database": _NEEDS_RECOVERY,
    "unable to open database file": _NEEDS_RECOVERY,
    "disk I/O error": "Check the disk.",
    "database or disk is full": "Free some space.",
}


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


class Store:
    """A run that is open for writing. Only one process can hold it."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder, self._connection = folder, connection
        self._facts_written: dict[str, str] = {}

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._connection:
                yield
        except sqlite3.Error as error:
            raise HostError(f"{self.folder / DATABASE}: cannot write: {error}. Free some space.") from None

    def _insert(self, table: str, rows: Iterable[Mapping[str, object]]) -> None:
        with self._writing():
            insert(self._connection, table, rows)

    def put_facts(self, facts: Facts) -> None:
        """Writes only those that have changed."""
        columns = {key: as_column(without_homes(value)) for key, value in facts.as_json().items()}
        changed = {key: value for key, value in columns.items() if self._facts_written.get(key) != value}
        self._insert("run", ({"key": key, "value": value} for key, value in changed.items()))
        self._facts_written = columns

    def put_cases(self, records: Iterable[CaseRecord]) -> None:
        rows = (
            {"id": each.id, **each.case.settings(), **{name: getattr(each, name) for name in _BESIDE_SETTINGS}}
            for each in records
        )
        self._insert("cases", rows)

    def add_samples(self, case_id: int, samples: Iterable[Sample]) -> None:
        self._insert("samples", ({"case_id": case_id, "taken_at": now(), **_sample_row(each)} for each in samples))

    def add_timings(self, timings: Iterable[Timing]) -> None:
        self._insert("timings", ({"fields": without_home(as_column(fields))} for fields in timings))

    def copy_from(self, run: Path) -> None:
        with _reading(run) as source:
            self.put_cases(_records(source))
            self._insert("samples", (row | {"id": None} for row in rows_of(source, "samples")))


def _sample_row(sample: Sample) -> dict[str, object]:
    details = asdict(sample.details) if sample.details else {}
    details |= {"tunnel_mbit_s": sample.tunnel_mbit_s, "bond": sample.bond_method, "delay": sample.delay_method}
    return {name: getattr(sample, name) for name in ("kept", "bottleneck", *FIGURE_COLUMNS)} | {
        "notes": as_column(without_homes(sample.notes)),
        "details": as_column(details),
        "iperf3": as_column(sample.iperf3 or []),
    }


def _records(connection: sqlite3.Connection) -> list[CaseRecord]:
    records = {
        row["id"]: CaseRecord(row["id"], Case.from_settings(row), *(row[name] for name in _BESIDE_SETTINGS))
        for row in rows_of(connection, "cases")
    }
    plain = ("bottleneck", *FIGURE_COLUMNS)
    details = ", ".join(f"json_extract(details, '$.{key}')" for key in ("tunnel_mbit_s", "bond", "delay"))
    query = f"SELECT case_id, notes, {details}, {', '.join(plain)} FROM samples WHERE kept ORDER BY id"
    for case_id, notes, rates, bond, delay, *values in connection.execute(query):
        sample = Sample(
            notes=json.loads(notes),
            tunnel_mbit_s=json.loads(rates or "[]"),
            bond_method=bond,
            delay_method=delay,
            **dict(zip(plain, values, strict=True)),
        )
        _check(sample)
        records[case_id].samples.append(sample)
    for (case_id,) in connection.execute("SELECT case_id FROM samples WHERE stalled"):
        records[case_id].stalls += 1
    return list(records.values())


def _check(sample: Sample) -> None:
    """SQLite lets anything stand in any column."""
    numbers = [*(getattr(sample, name) or 0 for name in FIGURE_COLUMNS), *sample.tunnel_mbit_s]
    if not all(isinstance(each, int | float) and 0 <= each < math.inf for each in numbers) or not sample.speed:
        raise ValueError("a sample has a figure that is not a positive number")
    if sample.bottleneck not in (None, *NODES, "link", "host", "unknown") or not isinstance(sample.notes, list):
        raise ValueError("a sample has an unknown bottleneck, or garbled notes")


def read_records(path: Path) -> list[CaseRecord]:
    with _reading(path) as connection:
        return _records(connection)


def read_run(path: Path) -> Run:
    with _reading(path) as connection:
        facts = Facts.model_validate({row["key"]: json.loads(row["value"]) for row in rows_of(connection, "run")})
        noise = Noise(records := _records(connection))
        rows = [summarise(record, noise, facts.scenario) for record in records]
        timings = [checked_timing(row["fields"]) for row in rows_of(connection, "timings")]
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
def create_store(folder: Path, facts: Facts, records: Iterable[CaseRecord] = ()) -> Iterator[Store]:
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
                connection.executescript(SCHEMA)
            store.put_cases(records)
            store.put_facts(facts)
        except HostError:
            path.unlink()  # it holds nothing yet, and would block the next try
            raise
        yield store


@contextmanager
def reopen_store(folder: Path, records: Iterable[CaseRecord]) -> Iterator[Store]:
    """To take more samples, an older run is rewritten in today's format."""
    with _exclusive(folder), closing(sqlite3.connect(folder / DATABASE)) as connection:
        store = Store(folder, connection)
        with store._writing():
            if (current := upgraded(connection)) is not connection:
                with closing(current):
                    current.backup(connection)  # in one transaction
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
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{path} is not a weaklink run, or is damaged. Name a run's folder.")
        if (version := version_of(connection)) > FORMAT_VERSION:
            raise InputError(
                f"{path} has the newer format {version}; this weaklink reads {FORMAT_VERSION}. Upgrade it."
            )
        if (verdict := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])
        with closing(upgraded(connection)) as current:
            yield current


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
