import os
import subprocess
from pathlib import Path

import pytest
from helpers import lacking
from shared_labs import SharedLabs

from weaklink.errors import HostError
from weaklink.lab.engine import client, engine_answers


def _lab_parts():
    found = {path for folder in ("/run/netns", "/run/weaklink") for path in Path(folder).glob("weaklink-*")}
    found |= {path for pattern in ("weaklink-*", "cpu*/weaklink-*") for path in Path("/sys/fs/cgroup").glob(pattern)}
    listings = (["ps", "--all", "--format={{.Names}}"], ["volume", "ls", "--quiet"])
    for listing in listings if engine_answers() else ():
        found |= set(subprocess.check_output([client(), *listing, "--filter=label=weaklink.run"], text=True).split())
    return set(map(str, found))


@pytest.fixture(scope="session")
def shared():
    before, labs = _lab_parts(), {name: SharedLabs(name) for name in ("netns", "docker")}
    yield labs
    for each in labs.values():
        each.close()
    assert not _lab_parts() - before


def _usable(labs):
    try:
        labs.build(None)
    except HostError as error:
        lacking(f"the {labs.backend.name} backend: {error}")
    return labs


@pytest.fixture(params=["netns", "docker"])
def both(request, shared):
    return _usable(shared[request.param])


@pytest.fixture(params=["netns", pytest.param("docker", marks=pytest.mark.slow)])
def docker_weekly(request, shared):
    """Both backends, for what does not rest on how they differ."""
    return _usable(shared[request.param])


@pytest.fixture
def quickest(shared):
    """For what the backends share. A sample on netns takes less time."""
    try:
        shared["netns"].build(None)
    except HostError:
        return _usable(shared["docker"])
    return shared["netns"]


@pytest.fixture
def netns(shared):
    return _usable(shared["netns"])


@pytest.fixture
def docker(shared):
    return _usable(shared["docker"])


@pytest.fixture
def lab_parts(shared):
    """Lists the namespaces, cgroups, containers and volumes made since the test began, but for the shared labs."""
    before = _lab_parts()
    return lambda: {part for part in _lab_parts() - before if not any(each.label in part for each in shared.values())}


@pytest.fixture(autouse=True)
def _nothing_is_left(lab_parts, shared, no_charts):
    yield
    assert not lab_parts()
    assert not [process for each in shared.values() for process in each.stray_processes()]


@pytest.fixture
def root():
    if os.geteuid() != 0:
        lacking("root")
