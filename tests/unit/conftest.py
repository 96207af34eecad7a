import sqlite3

import pytest


@pytest.fixture(autouse=True)
def _no_calibration_yet(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("WEAKLINK_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(autouse=True)
def _no_waiting_for_the_disk(monkeypatch):
    connect = sqlite3.connect

    def unsynced(*arguments, **options):
        connection = connect(*arguments, **options)
        if not options.get("uri"):
            connection.execute("PRAGMA synchronous = OFF")
        return connection

    monkeypatch.setattr(sqlite3, "connect", unsynced)
