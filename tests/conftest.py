import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

_MOST_WORKERS = 4  # each takes seconds to start

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command line does; here numpy is loaded before it


def pytest_xdist_auto_num_workers(config):
    """Unit tests run side by side. The others need the host's cores to themselves."""
    unit = Path(__file__).parent / "unit"
    only_unit = all(Path(argument.partition("::")[0]).resolve().is_relative_to(unit) for argument in config.args)
    return min(_MOST_WORKERS, os.cpu_count() or 1) if only_unit else 0


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WEAKLINK_CACHE", str(tmp_path_factory.mktemp("cache")))
        for name in ("GITHUB_STEP_SUMMARY", "GITHUB_ACTIONS", "SUDO_UID", "SUDO_GID"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_charts(monkeypatch):
    """Drawing them takes longer than a whole run on the stand-in."""
    monkeypatch.setattr("weaklink.report.charts.charts_for", lambda _: [])
