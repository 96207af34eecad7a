import os
import subprocess
from pathlib import Path

import pytest
from helpers import lacking

from weaklink.errors import HostError
from weaklink.lab.choice import BackendChoice, choose_backend
from weaklink.lab.engine import engine_answers


def usable(name):
    try:
        choose_backend(BackendChoice(name)).prepare(None)
    except HostError as error:
        lacking(f"the {name} backend: {error}")
    return name


@pytest.fixture(scope="session", params=["netns", "docker"])
def backend(request):
    return usable(request.param)


@pytest.fixture(scope="session")
def quickest():
    """For what the backends share. A netns lab starts seconds sooner."""
    try:
        choose_backend(BackendChoice("netns")).prepare(None)
    except HostError:
        return usable("docker")
    return "netns"


@pytest.fixture(scope="session")
def netns():
    return usable("netns")


@pytest.fixture(scope="session")
def docker():
    return usable("docker")


def _lab_parts():
    found = {path for folder in ("/run/netns", "/run/weaklink") for path in Path(folder).glob("weaklink-*")}
    found |= {path for pattern in ("weaklink-*", "cpu*/weaklink-*") for path in Path("/sys/fs/cgroup").glob(pattern)}
    for listing in (["ps", "--all"], ["volume", "ls"]) if engine_answers() else ():
        found |= set(subprocess.check_output(["docker", *listing, "--quiet", "--filter=label=weaklink.run"]).split())
    return found


@pytest.fixture
def lab_parts():
    """Lists the namespaces, cgroups, containers and volumes made since the test began."""
    before = _lab_parts()
    return lambda: _lab_parts() - before


@pytest.fixture(autouse=True)
def _nothing_is_left(lab_parts):
    yield
    assert not lab_parts()


@pytest.fixture
def root():
    if os.geteuid() != 0:
        lacking("root")
