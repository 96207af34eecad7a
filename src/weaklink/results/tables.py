"""The tables of run.sqlite. Their columns follow from the table of settings and from a sample's fields."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from weaklink.results.result import Problem
from weaklink.results.sample import FIGURE_COLUMNS
from weaklink.scenario.case import SETTINGS

FORMAT_VERSION = 2
APPLICATION_ID = 0x574B4C4B  # "WKLK"
TABLES = ("run", "cases", "samples", "timings")
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
BEGIN;
CREATE TABLE run (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE cases (
    id INTEGER PRIMARY KEY, {", ".join(SETTINGS)},
    evidence TEXT, evidence_note TEXT, published_mbit_s REAL,
    problem TEXT CHECK (problem IN {get_args(Problem)}), reason TEXT
);
CREATE TABLE samples (
    id INTEGER PRIMARY KEY, case_id INTEGER NOT NULL REFERENCES cases, taken_at TEXT NOT NULL, kept INTEGER NOT NULL,
    {", ".join(f"{name} REAL" for name in FIGURE_COLUMNS)},
    bottleneck TEXT, notes TEXT NOT NULL, details TEXT NOT NULL, iperf3 TEXT NOT NULL
);
CREATE INDEX samples_of_case ON samples (case_id);
CREATE TABLE timings (id INTEGER PRIMARY KEY, fields TEXT NOT NULL);
COMMIT;
"""


def as_column(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def columns_of(connection: sqlite3.Connection, table: str) -> list[str]:
    return [name for _, name, *_ in connection.execute(f"PRAGMA table_info({table})")]


def rows_of(connection: sqlite3.Connection, table: str) -> Iterable[dict[str, Any]]:
    cursor = connection.execute(f"SELECT * FROM {table} ORDER BY rowid")
    names = [name for name, *_ in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


def insert(connection: sqlite3.Connection, table: str, rows: Iterable[Mapping[str, object]]) -> None:
    """A row takes the place of one with its key. Only the table's own names of columns reach the statement."""
    columns = columns_of(connection, table)
    for row in rows:
        names = [name for name in columns if name in row]
        statement = f"REPLACE INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        connection.execute(statement, [row[name] for name in names])
